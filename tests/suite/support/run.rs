//! Drives a decoder, and checks on the way what must hold for any input.

use std::collections::BTreeMap;

use toolstream::{BrokenReason, Decoder, Dialect, Error, ErrorKind, Event, Events, Quirk, Turn};

/// A call's arguments, or why it must not run.
pub type Verdict<'a> = Result<&'a str, BrokenReason>;

/// Everything that a decoder said about one body.
#[derive(Debug, PartialEq)]
pub struct Run {
    pub events: Vec<Event<'static>>,
    pub outcome: Result<Turn, Error>,
}

impl Run {
    /// The turn, whole or partial.
    pub fn turn(&self) -> &Turn {
        self.outcome.as_ref().unwrap_or_else(|error| error.partial_turn().expect("`finish` gives the partial turn"))
    }

    #[track_caller]
    pub fn error(&self) -> &Error {
        self.outcome.as_ref().expect_err("the stream should fail")
    }

    pub fn error_kind(&self) -> Option<ErrorKind> {
        self.outcome.as_ref().err().map(Error::kind)
    }

    pub fn quirks(&self) -> Vec<Quirk> {
        self.turn().quirks().collect()
    }

    /// The wire id (empty if none), name and verdict of each call in the first choice.
    pub fn calls(&self) -> Vec<(&str, &str, Verdict<'_>)> {
        let calls = self.turn().tool_calls().map(|call| match call {
            Ok(call) => (call.wire_id().unwrap_or_default(), call.name(), Ok(call.arguments())),
            Err(call) => (call.wire_id().unwrap_or_default(), call.name(), Err(call.reason())),
        });
        calls.collect()
    }

    pub fn verdicts(&self) -> Vec<Verdict<'_>> {
        self.calls().into_iter().map(|(.., verdict)| verdict).collect()
    }
}

/// Decodes `body` whole, bytewise and without the fast path, all of which must agree.
#[track_caller]
pub fn decode(dialect: Dialect, body: impl AsRef<[u8]>) -> Run {
    decode_with(|| Decoder::new(dialect), body)
}

#[track_caller]
pub fn decode_with(decoder: impl Fn() -> Decoder, body: impl AsRef<[u8]>) -> Run {
    let body = body.as_ref();
    let whole = run(decoder(), [body]);
    assert_eq!(run(decoder().with_fast_path(false), [body]), whole, "without the fast path");
    for size in [1, 7, 61] {
        assert_eq!(run(decoder(), body.chunks(size)), whole, "in chunks of {size}");
    }
    whole
}

pub fn run(decoder: Decoder, chunks: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Run {
    drive(decoder, chunks, Decoder::feed)
}

pub fn run_payloads(decoder: Decoder, payloads: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Run {
    drive(decoder, payloads, Decoder::feed_payload)
}

fn drive(
    mut decoder: Decoder,
    inputs: impl IntoIterator<Item = impl AsRef<[u8]>>,
    feed: impl for<'d> Fn(&'d mut Decoder, &[u8]) -> Events<'d>,
) -> Run {
    let (mut events, mut failure) = (Vec::new(), None::<Error>);
    let mut collect = |batch: Events<'_>| {
        if let Some(error) = &failure {
            return assert_eq!(batch.collect::<Vec<_>>(), [Err(error.clone())], "an error sticks");
        }
        for event in batch {
            assert!(failure.is_none(), "{event:?} follows an error");
            match event {
                Ok(event) => events.push(event.into_owned()),
                Err(error) => failure = Some(error),
            }
        }
    };
    inputs.into_iter().for_each(|input| collect(feed(&mut decoder, input.as_ref())));
    collect(decoder.feed_eof());
    assert!(decoder.is_done());
    let run = Run { events, outcome: decoder.finish() };
    assert_eq!(failure.as_ref().map(Error::kind), run.error_kind(), "the events and `finish` disagree");
    check_order(&run.events);
    check_calls(&run);
    run
}

/// One start before any content, and usage last.
fn check_order(events: &[Event<'_>]) {
    let content = events.iter().filter(|event| !matches!(event, Event::KeepAlive | Event::Payload { .. }));
    for (place, event) in content.enumerate() {
        assert_eq!(place == 0, matches!(event, Event::Start { .. }), "{events:#?}");
    }
    assert!(!events.iter().rev().skip(1).any(|event| matches!(event, Event::Usage { .. })), "{events:#?}");
}

/// Each call of the turn has one start, then its fragments, then one end, and an id of its own.
fn check_calls(run: &Run) {
    let (mut ends, mut previews) = (BTreeMap::new(), BTreeMap::<_, String>::new());
    for event in &run.events {
        match event {
            Event::ToolCallStart { part, .. } => assert_eq!(ends.insert(part, None), None, "a second start"),
            Event::ToolCallFragment { part, text, .. } => {
                assert!(ends.get(part) == Some(&None) && !text.is_empty(), "a stray fragment in {run:#?}");
                previews.entry(part).or_default().push_str(text);
            }
            Event::ToolCallEnd { part, call, .. } => {
                assert_eq!(ends.insert(part, Some(call.as_ref())), Some(None), "an end that follows no start");
                if let (Ok(call), None) = (call, run.turn().quirks().next()) {
                    let preview = previews.remove(part).unwrap_or_default();
                    let is_blank =
                        || call.arguments() == "{}" && preview.split_whitespace().collect::<String>() == "{}";
                    assert!(preview == call.arguments() || is_blank(), "a preview differs with no quirk in {run:#?}");
                }
            }
            Event::ToolCallWithdrawn { part, .. } => {
                assert!(ends.remove(part).flatten().is_some(), "no call to withdraw")
            }
            _ => {}
        }
    }
    // A withdrawn call ends, but is not in the turn.
    ends.retain(|_, end| !matches!(end, Some(Err(broken)) if broken.reason() == toolstream::BrokenReason::Withdrawn));
    let calls: Vec<_> = run.turn().choices().iter().flat_map(|choice| choice.tool_calls()).collect();
    assert_eq!(calls.len(), ends.len(), "{run:#?}");
    assert!(ends.values().all(|end| end.is_some_and(|call| calls.contains(&call))), "{run:#?}");

    let mut ids: Vec<_> = calls.iter().map(|call| call.map_or_else(|broken| broken.id(), |call| call.id())).collect();
    ids.sort_unstable();
    assert!(ids.first() != Some(&"") && ids.array_windows().all(|[a, b]| a != b), "{ids:?}");
}

#[cfg(any(feature = "std", feature = "stream"))]
impl Run {
    /// What an adapter yields for the same body.
    pub fn into_updates<E>(self) -> Vec<Result<toolstream::Update, toolstream::Failure<E>>> {
        use toolstream::{Failure, Update};
        let last = self.outcome.map(|turn| Update::Turn(turn.into())).map_err(Failure::Decode);
        self.events.into_iter().map(Update::Event).map(Ok).chain([last]).collect()
    }
}
