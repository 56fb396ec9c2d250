//! The adapter over `io::Read`.

use std::{
    assert_matches,
    collections::VecDeque,
    error::Error,
    io::{self, Read},
};

use toolstream::{Decoder, Dialect, Failure, Update};

use crate::support::{
    case::Case,
    wire::{chat, sse},
};

/// Gives each result in turn, and must not be read after the last.
struct Scripted<'a>(VecDeque<io::Result<&'a [u8]>>);

impl Read for Scripted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.pop_front().expect("a read after the end")?.read(buffer)
    }
}

#[test]
fn it_yields_what_feed_does_and_retries_an_interrupted_read() {
    for case in Case::all() {
        let reads = case.body.chunks(100).flat_map(|chunk| [Err(io::ErrorKind::Interrupted.into()), Ok(chunk)]);
        let updates = case.decoder().read(Scripted(reads.chain([Ok(&[][..])]).collect()));
        let comparable = updates.map(|update| match update {
            Ok(update) => Ok(update),
            Err(Failure::Decode(error)) => Err(Failure::<()>::Decode(error)),
            Err(failure) => panic!("{failure}"),
        });
        assert_eq!(comparable.collect::<Vec<_>>(), case.whole().into_updates(), "{}", case.name);
    }
}

#[test]
fn it_goes_on_from_what_was_fed_before() {
    let mut decoder = Decoder::new(Dialect::Chat);
    assert_eq!(decoder.feed(sse([chat::text("a")]).as_bytes()).count(), 2);
    let updates: Vec<_> = decoder.read(chat::DONE.as_bytes()).collect();
    assert_matches!(&updates[..], [Ok(Update::Turn(turn))] if turn.text() == "a");
}

#[test]
fn it_reads_no_further_than_the_end_marker() {
    let case = Case::tool_turn(Dialect::Chat);
    let updates = case.decoder().read(Scripted([Ok(&*case.body)].into()));
    assert_matches!(updates.last(), Some(Ok(Update::Turn(_))));
}

#[test]
fn a_transport_error_comes_last_with_the_partial_turn() {
    let case = Case::named("anthropic/cut.sse");
    let reader = Scripted([Ok(&*case.body), Err(io::ErrorKind::ConnectionReset.into())].into());
    let failure = case.decoder().read(reader).last().unwrap().unwrap_err();
    assert_eq!(failure.source().unwrap().downcast_ref::<io::Error>().unwrap().kind(), io::ErrorKind::ConnectionReset);
    assert_eq!(failure.partial_turn(), Some(case.whole().turn()));
}
