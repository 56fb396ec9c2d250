//! A stream that is cut at any byte never gives a call that the whole stream does not.

use toolstream::{Content, Dialect, ErrorKind, Turn};

use crate::support::{
    case::{Case, test_each_dialect},
    run::run,
};

/// It sends a finish reason before its last fragment, so a cut there looks like a clean end.
const FINISHES_EARLY: &str = "chat/finish-early.sse";

test_each_dialect!(a_good_call_is_the_whole_streams_call);
fn a_good_call_is_the_whole_streams_call(dialect: Dialect) {
    for case in Case::of(dialect).iter().filter(|case| case.is_complete() && case.name != FINISHES_EARLY) {
        let whole = case.whole();
        let all_calls = good_calls(whole.turn());
        for at in case.offsets() {
            let cut = run(case.decoder(), [&case.body[..at]]);
            let calls = good_calls(cut.turn());
            match cut.error_kind() {
                None => assert_eq!(calls, all_calls, "{} passes for complete at {at}", case.name),
                Some(_) => assert!(calls.iter().all(|call| all_calls.contains(call)), "{} at {at}", case.name),
            }
        }
    }
}

test_each_dialect!(a_cut_is_reported_as_truncation);
fn a_cut_is_reported_as_truncation(dialect: Dialect) {
    let case = Case::tool_turn(dialect);
    let whole = case.whole();
    for at in case.offsets() {
        match case.decoder().decode(&case.body[..at]) {
            Ok(turn) => assert_eq!(turn.choices(), whole.turn().choices(), "at {at}"),
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::Truncated, "at {at}: {error}");
                assert!(whole.turn().text().starts_with(&*error.partial_turn().unwrap().text()), "at {at}");
            }
        }
    }
}

#[test]
fn an_abandoned_stream_is_as_safe_as_a_cut_one() {
    for case in Dialect::ALL.iter().copied().map(Case::tool_turn).chain([Case::named(FINISHES_EARLY)]) {
        let whole = case.whole();
        let (all_calls, mut decoder) = (good_calls(whole.turn()), case.decoder());
        for at in case.offsets().step_by(13) {
            decoder.feed(&case.body[..at]);
            let turn = std::mem::replace(&mut decoder, case.decoder()).abandon();
            assert!(good_calls(&turn).iter().all(|call| all_calls.contains(call)), "{} at {at}", case.name);
        }
    }
}

/// The part number, name and arguments of each call that may run.
fn good_calls(turn: &Turn) -> Vec<(u32, &str, &str)> {
    let parts = turn.choices().iter().flat_map(|choice| choice.parts());
    let calls = parts.filter_map(|part| match part.content() {
        Content::ToolCall(Ok(call)) => Some((part.number(), call.name(), call.arguments())),
        _ => None,
    });
    calls.collect()
}
