//! What a model writes. Everything is seeded, so each run times the same bytes.

use std::iter;

use fastrand::Rng;
use serde_json::{Value, json};

pub fn rng() -> Rng {
    Rng::with_seed(2026)
}

/// About `len` bytes of paragraphs, with few escapes.
pub fn prose(len: usize) -> String {
    let words: Vec<_> = "the weather in Ankara is mild today and a light wind should reach İzmir by evening, so \
        travellers can expect clear skies over most of it. However rain may follow"
        .split(' ')
        .collect();
    let (mut rng, mut text) = (rng(), String::new());
    while text.len() < len {
        text.extend([words[rng.usize(..words.len())], if rng.u8(..60) == 0 { ".\n\n" } else { " " }]);
    }
    text
}

/// About `len` bytes of arguments that write a source file: one long string, dense with escapes.
pub fn file_write(len: usize) -> String {
    const LINES: [&str; 8] = [
        "def load(path: str) -> list[Row]:\n",
        "    \"\"\"Reads the naïve format.\"\"\"\n",
        "    with open(path, encoding=\"utf-8\") as file:\n",
        "        rows = [parse(line) for line in file]\n",
        "    if not rows:\n",
        "        raise ValueError(f\"{path} is empty\\n\")\n",
        "    return rows\n",
        "\n",
    ];
    let (mut rng, mut content, mut escaped_len) = (rng(), String::new(), 0);
    while escaped_len < len {
        let line = LINES[rng.usize(..LINES.len())];
        content += line;
        escaped_len += Value::from(line).to_string().len() - 2;
    }
    format!(r#"{{"path":"src/load.py","content":{}}}"#, Value::from(content))
}

/// About `len` bytes of arguments that insert rows: many small values.
pub fn table_rows(len: usize) -> String {
    let (mut rng, mut rows, mut total) = (rng(), Vec::new(), 0);
    while total < len {
        let (name, price) = (letters(&mut rng, 4..12), f64::from(rng.u32(..100_000)) / 100.0);
        let row =
            json!({ "id": rows.len(), "name": name, "price": price, "active": rng.bool(), "tags": ["new", "eu"] });
        total += row.to_string().len() + 1;
        rows.push(row);
    }
    json!({ "table": "products", "rows": rows }).to_string()
}

pub fn letters(rng: &mut Rng, lengths: std::ops::Range<usize>) -> String {
    (0..rng.usize(lengths)).map(|_| rng.alphanumeric()).collect()
}

/// `text` in pieces of `next_len()` bytes, or a little more to finish a character.
pub fn fragments(mut text: &str, mut next_len: impl FnMut() -> usize) -> Vec<&str> {
    let next = || {
        let end = (next_len()..text.len()).find(|&end| text.is_char_boundary(end)).unwrap_or(text.len());
        let fragment;
        (fragment, text) = text.split_at(end);
        (end > 0).then_some(fragment)
    };
    iter::from_fn(next).collect()
}

/// `text` as JSON strings of a token's size.
pub fn tokens(text: &str) -> impl Iterator<Item = Value> {
    let mut rng = rng();
    fragments(text, || rng.usize(1..=8)).into_iter().map(Value::from)
}
