//! toolstream as a user drives it: every event is looked at, and the turn is finished.

use std::{fmt::Debug, hint::black_box};

use toolstream::{Decoder, Turn, Update};

use crate::workload::Body;

pub fn by_event(body: &Body) -> Turn {
    feed(Decoder::new(body.dialect), body.by_event())
}

pub fn by_block(body: &Body) -> Turn {
    feed(Decoder::new(body.dialect), body.by_block())
}

pub fn feed<'a>(mut decoder: Decoder, chunks: impl Iterator<Item = &'a [u8]>) -> Turn {
    for chunk in chunks {
        decoder.feed(chunk).for_each(|event| _ = black_box(&event));
    }
    decoder.finish().expect("a complete response")
}

pub fn feed_payloads(mut decoder: Decoder, payloads: &[&[u8]]) -> Turn {
    for payload in payloads {
        decoder.feed_payload(payload).for_each(|event| _ = black_box(&event));
    }
    decoder.finish().expect("a complete response")
}

pub fn drain<E: Debug>(updates: impl Iterator<Item = Result<Update, E>>) -> Turn {
    for update in updates {
        match update.expect("a complete response") {
            Update::Event(event) => _ = black_box(&event),
            Update::Turn(turn) => return *turn,
        }
    }
    unreachable!("an adapter ends with the turn or a failure")
}
