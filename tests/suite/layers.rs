//! Data moves one way through the crate: no module imports one that comes after it.

use std::{fs, path::Path};

const LAYERS: [&str; 19] = [
    "hint",
    "list",
    "buffer",
    "json",
    "sse",
    "frame",
    "limits",
    "turn",
    "error",
    "event",
    "request",
    "delta",
    "dialect",
    "template",
    "assemble",
    "follow_up",
    "tools",
    "decoder",
    "adapter",
];

/// The code at `path`, without its comments.
fn code(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| code(&entry.unwrap().path())).collect();
    }
    fs::read_to_string(path).unwrap().lines().filter(|line| !line.trim_start().starts_with("//")).collect()
}

#[test]
fn no_module_imports_a_later_one() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    assert_eq!(fs::read_dir(&source).unwrap().count(), LAYERS.len() + ["lib.rs", "bin"].len(), "a module has no layer");
    for (place, layer) in LAYERS.iter().enumerate() {
        let folder = source.join(layer);
        let code = code(&if folder.is_dir() { folder } else { folder.with_extension("rs") });
        for import in code.split("crate::").skip(1).map(|rest| rest.split(';').next().unwrap()) {
            for path in import.split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':') {
                let module = path.split_once("::").map(|(module, _)| module);
                assert!(!module.is_some_and(|module| LAYERS[place + 1..].contains(&module)), "{layer} imports {path}");
            }
        }
    }
}
