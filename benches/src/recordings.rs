//! Streams from the folder that `TOOLSTREAM_RECORDINGS` names, which holds `<dialect>/<file>`.

use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
};

use toolstream::{Decoder, Dialect};

use crate::workload::{Body, Workload};

/// The dialect's complete streams, if there are any.
pub fn workload(dialect: Dialect) -> Option<Workload> {
    let folder = PathBuf::from(env::var_os("TOOLSTREAM_RECORDINGS")?);
    assert!(folder.is_dir(), "TOOLSTREAM_RECORDINGS must be a folder, absolute or relative to benches/");
    let altered = altered_files(&folder);
    let entries = fs::read_dir(folder.join(dialect.name())).ok()?;
    let paths: BTreeSet<_> = entries.map(|entry| entry.expect("a readable folder").path()).collect();
    let bodies: Vec<_> = paths.difference(&altered).filter_map(|path| complete_stream(dialect, path)).collect();
    (!bodies.is_empty()).then(|| Workload { name: format!("{dialect}-recorded"), bodies, is_recorded: true })
}

/// The chat streams under 4 KiB, in which setting up counts most.
pub fn short_chat() -> Option<Workload> {
    let mut short = Workload { name: "chat-recorded-short".into(), ..workload(Dialect::Chat)? };
    short.bodies.retain(|body| body.bytes.len() < 4096);
    (!short.bodies.is_empty()).then_some(short)
}

fn complete_stream(dialect: Dialect, path: &Path) -> Option<Body> {
    if path.is_dir() || path.extension().is_some_and(|extension| extension == "json") {
        return None;
    }
    let bytes = fs::read(path).expect("a readable recording");
    let turn = Decoder::new(dialect).with_fast_path(false).decode(&bytes).ok()?;
    Some(Body::new(dialect, bytes, turn.into()))
}

/// An optional `SOURCES.tsv` has a `framing` column, which is `wire` for the files that are as the server sent them.
fn altered_files(folder: &Path) -> BTreeSet<PathBuf> {
    let table = fs::read_to_string(folder.join("SOURCES.tsv")).unwrap_or_default();
    let mut rows = table.lines().map(|row| row.split('\t').collect::<Vec<_>>());
    let Some(column) = rows.next().and_then(|titles| titles.iter().position(|&title| title == "framing")) else {
        return BTreeSet::new();
    };
    rows.filter(|row| row.get(column) != Some(&"wire")).map(|row| folder.join(row[0])).collect()
}
