//! Shows a file while the model is still writing it into a call's arguments: `cargo run --example live_write`.

use std::{collections::HashMap, error::Error, io::Write, thread, time::Duration};

use serde_json::json;
use toolstream::{Decoder, Dialect, Event, json};

#[derive(serde::Deserialize)]
struct WriteFile {
    path: String,
    content: String,
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut decoder = Decoder::new(Dialect::Chat);
    // One parser for each call, since their fragments may be interleaved.
    let mut parsers = HashMap::<u32, json::Parser>::new();
    for chunk in slow_server() {
        for event in decoder.feed(chunk.as_bytes()) {
            if let Event::ToolCallFragment { part, text, .. } = event? {
                // A fault only ends the preview. The call's verdict comes at the end.
                _ = parsers.entry(part).or_default().feed(&text, |path, event| match event {
                    json::Event::StringPiece(piece) if path.is("content") => print!("{piece}"),
                    _ => {}
                });
                std::io::stdout().flush()?;
            }
        }
    }
    // Act on the finished call, never on the preview.
    for call in decoder.finish()?.tool_calls() {
        let WriteFile { path, content } = call.map_err(Clone::clone)?.parse()?;
        println!("[ready to write {} bytes to {path}]", content.len());
    }
    Ok(())
}

/// Stands in for a model that sends one `write_file` call, three bytes at a time.
fn slow_server() -> impl Iterator<Item = String> {
    const ARGUMENTS: &str = r#"{"path":"hello.rs","content":"fn main() {\n    println!(\"Hello, world!\");\n}\n"}"#;
    let event = |entry| format!("data: {}\n\n", json!({"choices": [{"delta": {"tool_calls": [entry]}}]}));
    let header = event(json!({"index": 0, "id": "call_1", "function": {"name": "write_file"}}));
    let fragments = ARGUMENTS.as_bytes().chunks(3).map(move |piece| {
        thread::sleep(Duration::from_millis(60));
        event(json!({"index": 0, "function": {"arguments": String::from_utf8_lossy(piece)}}))
    });
    [header].into_iter().chain(fragments).chain(["data: [DONE]\n\n".into()])
}
