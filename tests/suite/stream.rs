//! The adapter over an async `Stream`.

use std::{assert_matches, convert::Infallible, rc::Rc, task::Poll};

use bytes::{Buf, Bytes};
use futures::{
    FutureExt, StreamExt,
    executor::{block_on, block_on_stream},
    stream::{self, FusedStream},
};
use toolstream::{Decoder, Dialect, Failure, Update};

use crate::support::case::Case;

#[test]
fn it_yields_what_feed_does_even_from_buffers_in_several_pieces() {
    for case in Case::all() {
        let buffers = case.body.chunks(100).map(|chunk| {
            let (front, back) = chunk.split_at(chunk.len() / 2);
            Ok::<_, Infallible>(Buf::chain(front, back))
        });
        let updates: Vec<_> = block_on(case.decoder().stream(stream::iter(buffers)).collect());
        assert_eq!(updates, case.whole().into_updates(), "{}", case.name);
    }
}

#[test]
fn a_cancelled_poll_loses_nothing() {
    let case = Case::tool_turn(Dialect::Anthropic);
    let mut polls = case.body.chunks(50).flat_map(|chunk| [Poll::Pending, Poll::Ready(Some(Ok::<_, ()>(chunk)))]);
    let mut updates = case.decoder().stream(stream::poll_fn(|_| polls.next().expect("a poll after the end marker")));
    let (mut seen, mut cancelled) = (Vec::new(), 0);
    while !updates.is_terminated() {
        match updates.next().now_or_never() {
            Some(update) => seen.extend(update),
            None => cancelled += 1,
        }
    }
    assert_eq!((seen, cancelled), (case.whole().into_updates(), case.body.len().div_ceil(50)));
    assert_eq!(updates.next().now_or_never(), Some(None));
}

#[test]
fn a_transport_error_keeps_its_type_and_the_partial_turn() {
    #[derive(Debug, PartialEq)]
    struct Reset;
    let case = Case::named("responses/cut.sse");
    let input = stream::iter([Ok(&*case.body), Err(Reset), Ok(&*case.body)]);
    let last = block_on_stream(case.decoder().stream(input)).last().unwrap();
    assert_eq!(last, Err(Failure::Transport { error: Reset, partial: case.whole().turn().clone().into() }));
}

#[test]
fn it_is_send_if_its_input_is_and_takes_input_that_is_not() {
    let body = Bytes::from(Case::tool_turn(Dialect::Chat).body);
    let pinned_input = stream::once(async { Ok::<_, ()>(Bytes::from(Case::tool_turn(Dialect::Chat).body)) });
    let updates = Decoder::new(Dialect::Chat).stream(pinned_input);
    let elsewhere = std::thread::spawn(move || block_on_stream(updates).last()).join().unwrap();
    assert_matches!(elsewhere, Some(Ok(Update::Turn(_))));

    let local_input = stream::iter([Rc::new(body)]).map(|body| Ok(Bytes::clone(&body)));
    assert_eq!(block_on_stream(Decoder::new(Dialect::Chat).stream(local_input)).last(), elsewhere);
}
