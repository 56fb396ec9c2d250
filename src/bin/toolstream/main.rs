//! The `toolstream` command: decodes a response body from a file or standard input.

mod human;
mod machine;

use std::{
    fs::File,
    io::{self, BufWriter, Read, Write},
    num::NonZeroUsize,
    path::PathBuf,
    process::ExitCode,
};

use clap::Parser;
use toolstream::{Decoder, Dialect, Error, Event, Events, Turn};

const READ_BYTES: usize = 64 * 1024;

/// Decodes an LLM API response into text and tool calls, as in `curl -N … | toolstream`.
#[derive(Parser)]
#[command(version, after_help = "Exit status: 0 for a complete response, 1 for a failed one, 2 for bad usage.")]
struct Arguments {
    /// chat, responses, anthropic, gemini, ollama, cohere or bedrock [default: recognised from the input]
    #[arg(long, value_name = "NAME")]
    dialect: Option<Dialect>,
    /// Print one line of JSON for each event
    #[arg(long, conflicts_with = "json")]
    events: bool,
    /// Print the finished turn as JSON, also after a failure
    #[arg(long)]
    json: bool,
    /// Feed the decoder at most this many bytes at a time
    #[arg(long, value_name = "BYTES")]
    chunk: Option<NonZeroUsize>,
    /// The response body [default: standard input]
    file: Option<PathBuf>,
}

/// One of the command's three formats.
trait Report {
    fn event(&mut self, event: &Event<'_>, out: &mut dyn Write) -> io::Result<()>;
    fn end(&mut self, turn: &Turn, error: Option<&Error>, out: &mut dyn Write) -> io::Result<()>;
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let path = arguments.file.as_ref().filter(|path| path.as_os_str() != "-");
    let outcome = match path {
        None => decode(&arguments, &mut io::stdin().lock()),
        Some(path) => File::open(path).and_then(|mut file| decode(&arguments, &mut file)),
    };
    let (status, message) = match outcome {
        Ok(None) => return ExitCode::SUCCESS,
        Ok(Some(error)) => (1, error.to_string()),
        // Whoever reads our output has had enough.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return ExitCode::FAILURE,
        Err(error) => (2, path.map_or_else(|| error.to_string(), |path| format!("{}: {error}", path.display()))),
    };
    _ = writeln!(io::stderr(), "toolstream: {message}");
    ExitCode::from(status)
}

/// Returns the response's error, if it failed.
fn decode(arguments: &Arguments, input: &mut dyn Read) -> io::Result<Option<Error>> {
    let report: &mut dyn Report = match (arguments.json, arguments.events) {
        (true, _) => &mut machine::Summary,
        (_, true) => &mut machine::EventLines,
        _ => &mut human::Transcript::default(),
    };
    let out = &mut BufWriter::with_capacity(READ_BYTES, io::stdout().lock());
    let mut show =
        |events: Events<'_>, out: &mut dyn Write| events.flatten().try_for_each(|event| report.event(&event, out));
    let mut decoder = arguments.dialect.map_or_else(Decoder::detecting, Decoder::new);
    let mut buffer = vec![0; READ_BYTES];
    while !decoder.is_done() {
        let len = match input.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            len => len?,
        };
        if len == 0 {
            show(decoder.feed_eof(), out)?;
        }
        for chunk in buffer[..len].chunks(arguments.chunk.map_or(READ_BYTES, NonZeroUsize::get)) {
            show(decoder.feed(chunk), out)?;
        }
        out.flush()?;
    }
    let outcome = decoder.finish();
    if let Some(turn) = outcome.as_ref().map_or_else(Error::partial_turn, Some) {
        report.end(turn, outcome.as_ref().err(), out)?;
    }
    out.flush()?;
    Ok(outcome.err())
}
