//! Runs of near-identical events in every dialect and framing. The fast path must change nothing.

#![no_main]

use toolstream::Dialect;
use toolstream_fuzz::{
    aws, cuts,
    decoding::Settings,
    dice::Dice,
    runs::{self, WireEvent},
};

#[derive(Clone, Copy)]
enum Framing {
    Sse,
    Lines,
    Array,
    Aws,
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (dice, rng) = (&mut Dice(input), &mut cuts::rng_for(input));
    let dialect = dice.pick(Dialect::ALL);
    let framing = match dialect {
        Dialect::Bedrock => Framing::Aws,
        Dialect::Gemini => dice.pick(&[Framing::Sse, Framing::Array]),
        _ => dice.pick(&[Framing::Sse, Framing::Sse, Framing::Lines]),
    };
    let line_end = dice.pick(&["\n", "\r\n", "\n", "\r"]);
    let oddities = &mut Dice(dice.bytes(32));
    let events = runs::events(dialect, dice);

    // Oddities count from the end, where the templates are warm.
    let mut framed: Vec<_> = events.iter().rev().map(|event| frame(event, framing, line_end, oddities)).collect();
    framed.reverse();
    if let (Framing::Array, Some(first)) = (framing, framed.first_mut()) {
        first.splice(..first.len().min(1), *b"[");
        framed.push(b"]".into());
    }
    let payloads: Vec<_> = events.iter().map(|event| bare_payload(event, dialect)).collect();

    // `cargo fuzz fmt` would show only the dice.
    if std::env::var_os("SHOW_BODY").is_some() {
        framed.iter().for_each(|event| eprintln!("{}", event.escape_ascii()));
    }
    let settings = Settings::random(Some(dialect), rng);
    settings.check_body(&framed.concat(), rng);
    settings.check_chunks(&slices(&framed));
    settings.check_payloads(&slices(&payloads));
});

fn frame(WireEvent { name, payload }: &WireEvent, framing: Framing, end: &str, dice: &mut Dice<'_>) -> Vec<u8> {
    let (before, mut after) = match framing {
        Framing::Aws => return aws::event(name, payload),
        Framing::Sse if name.is_empty() => ("data: ".into(), end.repeat(2)),
        Framing::Sse => (format!("event: {name}{end}data: "), end.repeat(2)),
        Framing::Lines => (String::new(), end.into()),
        Framing::Array => (format!(",{end}"), end.into()),
    };
    if dice.one_in(4) {
        let odd_ends =
            ["", "\n", "\r", " \n\n", "\n\n\n", "\n\n: hi\n", "\n\nevent: error\n", "\nid: 1\n\n", "\ndata:"];
        after = dice.pick(&odd_ends).into();
    }
    let mut bytes = [before.as_bytes(), payload, after.as_bytes()].concat();
    if dice.one_in(32) {
        runs::mutate(&mut bytes, dice);
    }
    bytes
}

/// What a host with its own framing would pass on.
fn bare_payload(WireEvent { name, payload }: &WireEvent, dialect: Dialect) -> Vec<u8> {
    match dialect {
        Dialect::Bedrock => [b"{\"", name.as_bytes(), b"\":", payload, b"}"].concat(),
        _ => payload.clone(),
    }
}

fn slices(pieces: &[Vec<u8>]) -> Vec<&[u8]> {
    pieces.iter().map(Vec::as_slice).collect()
}
