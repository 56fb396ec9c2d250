//! The `toolstream` command: decodes a response body from a file or standard input.

mod human;
mod json_line;
mod machine;
mod visible;

use std::{
    fs::File,
    io::{self, BufWriter, Read, StdoutLock, Write},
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

/// Not a `dyn Write`, since an event takes some thirty small writes.
type Output = BufWriter<StdoutLock<'static>>;

/// One of the command's three formats.
trait Report {
    fn event(&mut self, event: &Event<'_>, out: &mut Output) -> io::Result<()>;
    fn end(&mut self, ending: Ending<'_>, out: &mut Output) -> io::Result<()>;
}

struct Ending<'a> {
    turn: &'a Turn,
    error: Option<&'a Error>,
    /// `None` if it was not given, and the input did not show it.
    dialect: Option<Dialect>,
}

enum Failure {
    Response(Error),
    Input(io::Error),
    Output(io::Error),
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let path = arguments.file.as_ref().filter(|path| path.as_os_str() != "-");
    let outcome = match path {
        None => decode(&arguments, &mut io::stdin().lock()),
        Some(path) => File::open(path).map_err(Failure::Input).and_then(|mut file| decode(&arguments, &mut file)),
    };
    let (status, message) = match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Response(error)) => (1, error.to_string()),
        Err(Failure::Input(error)) => {
            (2, format!("{}: {error}", path.map_or("standard input".into(), |path| path.to_string_lossy())))
        }
        // Whoever reads our output has had enough.
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => return ExitCode::FAILURE,
        Err(Failure::Output(error)) => (2, format!("standard output: {error}")),
    };
    _ = writeln!(io::stderr(), "toolstream: {message}");
    ExitCode::from(status)
}

fn decode(arguments: &Arguments, input: &mut dyn Read) -> Result<(), Failure> {
    let report: &mut dyn Report = match (arguments.json, arguments.events) {
        (true, _) => &mut machine::Summary,
        (_, true) => &mut machine::EventLines,
        _ => &mut human::Transcript::default(),
    };
    let out = &mut BufWriter::with_capacity(READ_BYTES, io::stdout().lock());
    let mut show = |events: Events<'_>, out: &mut Output| {
        events.flatten().try_for_each(|event| report.event(&event, out)).map_err(Failure::Output)
    };
    let mut decoder = arguments.dialect.map_or_else(Decoder::detecting, Decoder::new);
    let mut buffer = vec![0; READ_BYTES];
    while !decoder.is_done() {
        let len = match input.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            len => len.map_err(Failure::Input)?,
        };
        if len == 0 {
            show(decoder.feed_eof(), out)?;
        }
        for chunk in buffer[..len].chunks(arguments.chunk.map_or(READ_BYTES, NonZeroUsize::get)) {
            show(decoder.feed(chunk), out)?;
        }
        out.flush().map_err(Failure::Output)?;
    }
    let dialect = arguments.dialect.or(decoder.dialect());
    let outcome = decoder.finish();
    if let Some(turn) = outcome.as_ref().map_or_else(Error::partial_turn, Some) {
        report.end(Ending { turn, error: outcome.as_ref().err(), dialect }, out).map_err(Failure::Output)?;
    }
    out.flush().map_err(Failure::Output)?;
    outcome.map(drop).map_err(Failure::Response)
}
