//! What must hold of any response, however wrong its bytes are.

use std::collections::{BTreeMap, BTreeSet};

use toolstream::{BrokenCall, BrokenReason, CallKind, Choice, Error, Event, ToolCall, Turn};

use crate::{decoding::Transcript, json::is_json};

pub fn check(Transcript { events, error, outcome }: &Transcript) {
    let (failure, is_complete) = (outcome.as_ref().err(), outcome.is_ok());
    assert_eq!(error.as_ref().map(Error::to_string), failure.map(Error::to_string), "`finish` has another error");
    let turn = outcome.as_ref().map_or_else(Error::partial_turn, Some).expect("an error carries the partial turn");
    check_order(events);
    check_call_events(events, turn, is_complete);
    check_calls(turn);
    turn.choices().iter().for_each(check_follow_up);
}

fn check_order(events: &[Event<'_>]) {
    let content = || events.iter().filter(|event| !matches!(event, Event::KeepAlive | Event::Payload { .. }));
    assert!(!content().skip(1).any(|event| matches!(event, Event::Start { .. })), "a late start");
    assert!(!content().rev().skip(1).any(|event| matches!(event, Event::Usage { .. })), "usage must come last");
    for event in events {
        if let Event::Extra { json, .. } | Event::Payload { json, .. } = event {
            assert!(is_json(json), "not JSON: {event:?}");
        }
    }
}

fn check_call_events(events: &[Event<'_>], turn: &Turn, is_complete: bool) {
    let (mut started, mut ended, mut taken_back) = (BTreeSet::new(), BTreeMap::new(), BTreeSet::new());
    for event in events {
        match event {
            Event::ToolCallStart { choice, part, .. } => {
                assert!(started.insert((choice, part)), "a second start: {event:?}")
            }
            Event::ToolCallFragment { choice, part, .. } => {
                let key = (choice, part);
                assert!(started.contains(&key) && !ended.contains_key(&key), "a fragment outside its call: {event:?}");
            }
            Event::ToolCallEnd { choice, part, call, .. } => {
                assert!(started.contains(&(choice, part)), "an end with no start: {event:?}");
                assert!(ended.insert((choice, part), call).is_none(), "a second end: {event:?}");
            }
            Event::ToolCallWithdrawn { choice, part, .. } => {
                let key = (choice, part);
                assert!(ended.contains_key(&key) && taken_back.insert(key), "no call to withdraw: {event:?}");
            }
            _ => {}
        }
    }
    let standing = || ended.iter().filter(|(key, call)| !taken_back.contains(key) && !is_withdrawn(call));
    for (_, call) in standing() {
        assert!(calls(turn).any(|kept| kept == call.as_ref()), "an end that the turn denies: {call:?}");
    }
    if is_complete {
        assert_eq!(started.len(), ended.len(), "a call that never ends");
        assert_eq!(standing().count(), calls(turn).count(), "a call with no events");
    }
}

/// It ends what a start began, though the part turned out to be no call.
fn is_withdrawn(call: &Result<ToolCall, BrokenCall>) -> bool {
    call.as_ref().is_err_and(|broken| broken.reason() == BrokenReason::Withdrawn)
}

fn check_calls(turn: &Turn) {
    let mut ids = BTreeSet::new();
    for call in calls(turn) {
        let id = call.map_or_else(BrokenCall::id, ToolCall::id);
        assert!(!id.is_empty() && ids.insert(id), "an empty or repeated id: {call:?}");
    }
    for call in calls(turn).flatten() {
        assert!(!call.name().is_empty(), "a good call with no name: {call:?}");
        let is_object = call.arguments().trim_ascii_start().starts_with('{') && is_json(call.arguments());
        assert!(is_object || call.kind() == CallKind::FreeText, "a good call with bad arguments: {call:?}");
    }
}

fn check_follow_up(choice: &Choice) {
    let replies = choice.tool_calls().map(|call| call.map_or_else(BrokenCall::reply, |call| call.reply("done")));
    let messages = choice.follow_up(replies).expect("every call has one reply");
    for message in choice.replay().iter().chain(&messages) {
        assert!(is_json(message.get()), "a message that is not JSON: {message}");
    }
}

fn calls(turn: &Turn) -> impl Iterator<Item = Result<&ToolCall, &BrokenCall>> {
    turn.choices().iter().flat_map(Choice::tool_calls)
}
