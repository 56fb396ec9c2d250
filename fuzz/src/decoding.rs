//! Decodes one input in several ways, which must all give the same events, error and turn.

use fastrand::Rng;
use toolstream::{Decoder, Dialect, Error, Event, Events, Limits, Turn};

use crate::{cuts, invariants};

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// `None` detects it.
    dialect: Option<Dialect>,
    limits: Limits,
    reports_payloads: bool,
}

/// Everything that a caller can see of one response.
#[derive(Debug)]
pub struct Transcript {
    pub events: Vec<Event<'static>>,
    pub error: Option<Error>,
    pub outcome: Result<Turn, Error>,
}

type Feed = for<'a> fn(&'a mut Decoder, &[u8]) -> Events<'a>;

impl Settings {
    /// Mostly the `likely` dialect and the default limits, since those get furthest.
    pub fn random(likely: Option<Dialect>, rng: &mut Rng) -> Self {
        let dialect = match rng.u8(..8) {
            0 => None,
            2.. if likely.is_some() => likely,
            _ => rng.choice(Dialect::ALL).copied(),
        };
        let mut limits = Limits::default();
        match rng.u8(..20) {
            0 => limits.payload_bytes = rng.usize(..400),
            1 => limits.turn_bytes = rng.usize(..2000),
            2 => limits.parts = rng.usize(..5),
            3 => limits.choices = rng.usize(..3),
            _ => {}
        }
        Self { dialect, limits, reports_payloads: rng.u8(..6) == 0 }
    }

    /// Whole against chunked, and the fast path on against off.
    pub fn check_body(self, body: &[u8], rng: &mut Rng) {
        let plain = self.transcribe(false, Decoder::feed, &[body]);
        self.assert_same("the fast path", &plain, &self.transcribe(true, Decoder::feed, &[body]));
        self.assert_same("chunking", &plain, &self.transcribe(true, Decoder::feed, &cuts::chunks(body, rng)));
        invariants::check(&plain);
    }

    /// Whole against chunks of the caller's choice.
    pub fn check_chunks(self, chunks: &[&[u8]]) {
        let plain = self.transcribe(false, Decoder::feed, &[&chunks.concat()]);
        self.assert_same("an event a chunk", &plain, &self.transcribe(true, Decoder::feed, chunks));
    }

    /// `feed_payload` with the fast path on against off.
    pub fn check_payloads(self, payloads: &[&[u8]]) {
        let plain = self.transcribe(false, Decoder::feed_payload, payloads);
        self.assert_same("the fast path on payloads", &plain, &self.transcribe(true, Decoder::feed_payload, payloads));
        invariants::check(&plain);
    }

    fn transcribe(self, uses_fast_path: bool, feed: Feed, pieces: &[&[u8]]) -> Transcript {
        let mut decoder = (self.dialect.map_or_else(Decoder::detecting, Decoder::new))
            .with_limits(self.limits)
            .with_payloads(self.reports_payloads)
            .with_fast_path(uses_fast_path);
        let (mut events, mut first_error) = (Vec::new(), None);
        let mut record = |batch: Events<'_>| {
            let promised = batch.len();
            assert_eq!(batch.clone().count(), promised, "the number of events");
            for item in batch {
                match (item, &first_error) {
                    (Ok(event), None) => events.push(event.into_owned()),
                    (Ok(event), Some(_)) => panic!("an event after an error: {event:?}"),
                    (Err(error), None) => first_error = Some(error),
                    (Err(error), Some(first)) => assert_eq!(error, *first, "an error must stick"),
                }
            }
        };
        pieces.iter().for_each(|piece| record(feed(&mut decoder, piece)));
        record(decoder.feed_eof());
        Transcript { events, error: first_error, outcome: decoder.finish() }
    }

    fn assert_same(self, change: &str, plain: &Transcript, other: &Transcript) {
        assert_eq!(plain.error, other.error, "{change} changed the error, with {self:?}");
        for place in 0..plain.events.len().max(other.events.len()) {
            assert_eq!(plain.events.get(place), other.events.get(place), "{change} changed an event, with {self:?}");
        }
        assert_eq!(plain.outcome, other.outcome, "{change} changed the turn, with {self:?}");
    }
}
