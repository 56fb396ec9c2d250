//! Content that comes in one piece: a reply that was not streamed, and one huge event.
//!
//! A rival stops at its structs, or only steps over the JSON. It neither copies the text into a message nor checks
//! the arguments, as toolstream does.

use std::hint::black_box;

use criterion::Criterion;
use toolstream::{Decoder, Turn};
use toolstream_benches::{
    contest::Contest,
    documents::{file_write, prose},
    generated,
    message::Message,
    ours, replies,
    rivals::{borrowed, jiter},
    workload::{Body, Workload},
};

pub fn run(criterion: &mut Criterion) {
    for (size, len) in [("small", 200), ("1mb", 1_000_000)] {
        for (kind, content) in contents(len) {
            reply(criterion, &Workload::generated(format!("{kind}-reply-{size}"), generated::chat_reply(content)));
        }
        for body in replies::with_call(&file_write(len)) {
            other_reply(criterion, &Workload::generated(format!("{}-{size}", body.dialect), body));
        }
    }
    for (kind, content) in contents(10_000_000) {
        event(criterion, &Workload::generated(format!("{kind}-event-10mb"), generated::chat_single_event(content)));
    }
}

fn contents(len: usize) -> [(&'static str, Message); 2] {
    [("prose", generated::said(&prose(len))), ("file-write", generated::calls(&file_write(len), 1))]
}

fn reply(criterion: &mut Criterion, workload: &Workload) {
    let (mut contest, body) = (Contest::over(criterion, "whole", workload), &workload.bodies[0]);
    contest.assemble("toolstream", workload, decode);
    let parse = || borrowed::parse(black_box(&body.bytes)).expect("a reply");
    contest.time_checked("serde_json", parse, |reply| {
        let mut message = Message::default();
        reply.add_to(&mut message);
        message.agrees_with(&body.expected)
    });
}

fn other_reply(criterion: &mut Criterion, workload: &Workload) {
    let mut contest = Contest::over(criterion, "replies", workload);
    contest.assemble("toolstream", workload, decode);
    contest.count("jiter-skipping", workload, |_| 1, jiter::skip);
}

fn decode(body: &Body) -> Turn {
    Decoder::new(body.dialect).decode(&body.bytes).expect("a reply")
}

fn event(criterion: &mut Criterion, workload: &Workload) {
    let (mut contest, body) = (Contest::over(criterion, "whole", workload), &workload.bodies[0]);
    contest.assemble("toolstream", workload, ours::by_block);
    let is_right = || {
        let mut message = Message::default();
        borrowed::parse_chunked(body.by_block(), |chunk| chunk.add_to(&mut message));
        message.agrees_with(&body.expected)
    };
    contest.time("serde_json", is_right, || borrowed::parse_chunked(body.by_block(), |chunk| drop(black_box(chunk))));
}
