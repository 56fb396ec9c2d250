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

/// Looks at what an adapter yields. Returns the turn, if it is that.
pub fn look_at<E: Debug>(update: Option<Result<Update, E>>) -> Option<Turn> {
    match update.expect("the turn comes last").expect("a complete response") {
        Update::Event(event) => _ = black_box(&event),
        Update::Turn(turn) => return Some(*turn),
    }
    None
}
