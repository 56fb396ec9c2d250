//! The cases in `tests/fixtures`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;
use toolstream::{Decoder, Dialect};

use super::run::{Run, run};

pub struct Case {
    pub dialect: Dialect,
    /// Such as `chat/bom.sse`.
    pub name: String,
    pub path: PathBuf,
    pub body: Vec<u8>,
    pub expected: Value,
}

pub fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

impl Case {
    pub fn named(name: &str) -> Self {
        let path = folder().join(name);
        let read = |path: &Path| fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        Self {
            dialect: name.split('/').next().unwrap().parse().unwrap(),
            name: name.into(),
            body: read(&path),
            expected: serde_json::from_slice(&read(&path.with_extension("expected.json"))).unwrap(),
            path,
        }
    }

    pub fn of(dialect: Dialect) -> Vec<Self> {
        let files = fs::read_dir(folder().join(dialect.name())).unwrap();
        let mut names: Vec<_> = files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
        names.retain(|name| !name.ends_with(".expected.json") && !name.ends_with(".events"));
        names.sort();
        assert!(!names.is_empty(), "{dialect} has no fixtures");
        names.iter().map(|name| Self::named(&format!("{dialect}/{name}"))).collect()
    }

    pub fn all() -> impl Iterator<Item = Self> {
        Dialect::ALL.iter().copied().flat_map(Self::of)
    }

    /// A well-formed stream with reasoning and two calls to `get_weather`, which every dialect has.
    pub fn tool_turn(dialect: Dialect) -> Self {
        Self::named(&match dialect {
            Dialect::Ollama => "ollama/tool-turn.ndjson".into(),
            Dialect::Bedrock => "bedrock/tool-turn.bin".into(),
            _ => format!("{dialect}/tool-turn.sse"),
        })
    }

    pub fn decoder(&self) -> Decoder {
        Decoder::new(self.dialect)
    }

    pub fn whole(&self) -> Run {
        run(self.decoder(), [&self.body])
    }

    pub fn is_complete(&self) -> bool {
        self.expected["outcome"] == "complete"
    }

    /// Every place to cut the body, or a sample of them in one too large for quadratic work.
    pub fn offsets(&self) -> impl Iterator<Item = usize> + use<> {
        (0..=self.body.len()).step_by(if self.body.len() > 64 * 1024 { 251 } else { 1 })
    }
}

/// Makes a module with one test for each dialect, so that they run in parallel and fail apart.
macro_rules! test_each_dialect {
    ($test:ident) => {
        $crate::support::case::test_each_dialect!($test: chat responses anthropic gemini ollama cohere bedrock);
    };
    ($test:ident: $($dialect:ident)*) => {
        mod $test {
            $(#[test]
            fn $dialect() {
                super::$test(stringify!($dialect).parse().unwrap());
            })*
        }
    };
}
pub(crate) use test_each_dialect;
