//! The other ways in: the SSE parser alone, `feed_payload`, and the adapters.

use std::{convert::Infallible, hint::black_box};

use bytes::Bytes;
use criterion::Criterion;
use eventsource_stream::Eventsource;
use futures::{
    Stream, StreamExt,
    executor::{block_on, block_on_stream},
    stream,
};
use toolstream::{Decoder, Dialect, sse};
use toolstream_benches::{
    contest::Contest,
    generated,
    message::Message,
    ours, recordings,
    rivals::openai,
    workload::{Body, Workload},
};

pub fn run(criterion: &mut Criterion) {
    for dialect in [Dialect::Chat, Dialect::Anthropic] {
        for workload in recordings::workload(dialect).into_iter().chain([generated::long(dialect)]) {
            sse_alone(criterion, &workload);
            payloads(criterion, &workload);
            if dialect == Dialect::Chat {
                adapters(criterion, &workload);
            }
        }
    }
}

/// As reqwest and hyper give a body.
fn transport(body: &Body) -> impl Stream<Item = Result<Bytes, Infallible>> {
    stream::iter(body.events.iter().cloned().map(Ok))
}

/// Each contender gets an event a chunk, and adds up the lengths of the data.
fn sse_alone(criterion: &mut Criterion, workload: &Workload) {
    let expected = |body: &Body| block_on_stream(transport(body).eventsource()).flatten().map(|e| e.data.len()).sum();
    let mut contest = Contest::over(criterion, "sse", workload);
    contest.count("toolstream", workload, expected, |body| {
        let mut parser = sse::Parser::new();
        let data_len = |chunk| parser.feed(chunk).flatten().map(|event| black_box(&event).data.len()).sum::<usize>();
        body.by_event().map(data_len).sum()
    });
    contest.count("sse-core", workload, expected, |body| {
        let (mut decoder, mut total) = (sse_core::SseDecoder::with_limit(std::num::NonZeroUsize::MAX), 0);
        for mut chunk in body.by_event() {
            while let Some(event) = decoder.next(&mut chunk) {
                if let Ok(sse_core::SseEvent::Message(event)) = black_box(&event) {
                    total += event.data.len();
                }
            }
        }
        total
    });
    contest.count("sseer", workload, expected, |body| {
        let events = sseer::EventStream::new(transport(body));
        block_on(events.fold(0, async |total, event| total + event.map_or(0, |event| black_box(&event).data.len())))
    });
}

/// Both are credited with the framed length, so the ratio is that of their times.
fn payloads(criterion: &mut Criterion, workload: &Workload) {
    let framed: Vec<(_, Vec<_>)> = workload.bodies.iter().map(|body| (body, body.payloads().collect())).collect();
    let turns = || framed.iter().map(|(body, payloads)| ours::feed_payloads(Decoder::new(body.dialect), payloads));
    let is_right = || turns().zip(&workload.bodies).all(|(turn, body)| Message::from(turn).agrees_with(&body.expected));
    let mut contest = Contest::over(criterion, "payloads", workload);
    contest.time("toolstream-feed_payload", is_right, || turns().for_each(|turn| drop(black_box(turn))));
    contest.assemble("feed", workload, ours::by_event);
}

fn adapters(criterion: &mut Criterion, workload: &Workload) {
    let mut contest = Contest::over(criterion, "adapters", workload);
    // Borrowed chunks, as the rival gets.
    contest.assemble("toolstream-stream", workload, |body| {
        let chunks = stream::iter(body.by_event().map(Ok::<_, Infallible>));
        let mut updates = Decoder::new(body.dialect).stream(chunks);
        block_on(async {
            loop {
                if let Some(turn) = ours::look_at(updates.next().await) {
                    return turn;
                }
            }
        })
    });
    contest.assemble("toolstream-read", workload, |body| {
        let mut updates = Decoder::new(body.dialect).read(&body.bytes[..]);
        loop {
            if let Some(turn) = ours::look_at(updates.next()) {
                return turn;
            }
        }
    });
    contest.assemble("async-openai", workload, openai::assemble_chat);
}
