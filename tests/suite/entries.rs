//! Which call a chat entry belongs to.

use serde_json::{Value, json};
use toolstream::{BrokenReason::*, Dialect, Quirk, Quirk::*};

use crate::support::{
    run::{Verdict, decode},
    wire::{
        chat::{self, entry, fragment},
        sse,
    },
};

const X: &str = r#"{"x":1}"#;
const Y: &str = r#"{"y":2}"#;
const X_START: &str = r#"{"x":"#;
const Y_START: &str = r#"{"y":"#;

#[track_caller]
fn assert_calls(chunks: &[Value], calls: &[(&str, &str, Verdict<'_>)], quirks: &[Quirk]) {
    let run = decode(Dialect::Chat, chat::stream(chunks.to_vec()));
    assert_eq!((&*run.calls(), &*run.quirks(), run.error_kind()), (calls, quirks, None));
}

fn message(calls: &[(&str, &str, &str)]) -> Value {
    let call = |(id, name, text): &_| json!({"index": 0, "id": id, "function": {"name": name, "arguments": text}});
    json!({"choices": [{"delta": {}, "message": {"tool_calls": calls.iter().map(call).collect::<Value>()}}]})
}

#[test]
fn an_index_is_a_key_and_calls_keep_their_wire_order() {
    let indexes = [7, -1, i64::from(u32::MAX) + 8, 0, 1 << 50, 3, 2];
    let ids = indexes.map(|index| index.to_string());
    let headers = indexes.iter().zip(&ids).map(|(&index, id)| entry(index, id, "f", X_START));
    let chunks: Vec<_> = headers.chain(indexes.map(|index| fragment(index, "1}"))).collect();
    assert_calls(&chunks, &ids.each_ref().map(|id| (&**id, "f", Ok(X))), &[]);
}

#[test]
fn an_entry_with_nothing_in_it_opens_nothing() {
    assert_calls(&[entry(0, "", "", ""), entry(None, "", "", "")], &[], &[]);
    let signed = chat::delta(json!({"tool_calls": [{"signature": "s"}]}));
    assert_calls(std::slice::from_ref(&signed), &[], &[]);
    assert_calls(&[entry(0, "a", "f", X), signed], &[("a", "f", Ok(X))], &[]);
}

#[test]
fn an_id_selects_an_earlier_call_at_the_same_index() {
    let chunks = [entry(0, "a", "f", X_START), entry(0, "b", "g", Y_START), entry(0, "a", "", "1"), fragment(0, "}")];
    let chunks = [&chunks[..], &[entry(0, "b", "", "2}")]].concat();
    assert_calls(&chunks, &[("a", "f", Ok(X)), ("b", "g", Ok(Y))], &[IndexReused]);
}

#[test]
fn an_id_does_not_select_a_call_at_another_known_index() {
    let chunks = [entry(0, "a", "f", X), entry(1, "b", "g", Y_START), entry(1, "a", "", "2}")];
    assert_calls(&chunks, &[("a", "f", Ok(X)), ("b", "g", Ok(Y))], &[IdChanged]);
}

#[test]
fn a_duplicate_id_still_selects_by_its_index() {
    let headers = [entry(0, "a", "f", X), entry(1, "a", "f", Y_START), entry(2, "a", "f", X), entry(1, "b", "g", X)];
    let calls = [("a", "f", Ok(X)), ("a", "f", Ok(Y)), ("a", "f", Ok(X)), ("b", "g", Ok(X))];
    assert_calls(&[&headers[..], &[entry(1, "a", "", "2}")]].concat(), &calls, &[IndexReused, IdDuplicated]);
}

#[test]
fn a_new_index_with_a_known_id_and_no_name_continues_that_call() {
    let chunks = [entry(0, "a", "f", X_START), entry(1, "b", "g", Y), entry(2, "a", "", "1"), fragment(2, "}")];
    assert_calls(&chunks, &[("a", "f", Ok(X)), ("b", "g", Ok(Y))], &[IndexChanged]);
}

#[test]
fn with_no_index_an_id_selects_and_the_rest_continue_the_latest() {
    let open = [entry(None, "a", "f", X_START), entry(None, "b", "f", Y_START)];
    let more =
        [entry(None, "a", "", "1"), entry(None, "", "", "}"), entry(None, "b", "", "2"), entry(None, "c", "", "}")];
    assert_calls(&[&open[..], &more].concat(), &[("a", "f", Ok(X)), ("b", "f", Ok(Y))], &[IndexMissing, IdChanged]);

    let nameless = [entry(None, "", "f", X), entry(None, "", "f", Y)];
    assert_calls(&nameless, &[("", "f", Ok(X)), ("", "f", Ok(Y))], &[IndexMissing, IdMissing]);
}

#[test]
fn an_id_belongs_to_its_choice() {
    let in_second_choice = |mut chunk: Value| {
        chunk["choices"][0]["index"] = 1.into();
        chunk
    };
    let second = [entry(None, "a", "f", Y_START), entry(None, "b", "f", X), entry(None, "a", "", "2}")];
    let chunks = [entry(None, "a", "f", X_START)].into_iter().chain(second.map(in_second_choice));
    let run = decode(Dialect::Chat, chat::stream(chunks.chain([entry(None, "a", "", "1}")])));
    assert_eq!(run.calls(), [("a", "f", Ok(X))]);
    assert_eq!(run.turn().choices()[1].tool_calls().map(|call| call.unwrap().arguments()).collect::<Vec<_>>(), [Y, X]);
}

#[test]
fn a_new_id_alone_never_splits() {
    assert_calls(&[entry(0, "a", "f", X), entry(0, "b", "", Y)], &[("a", "f", Err(Ambiguous))], &[IdChanged]);
}

#[test]
fn a_new_id_and_name_split_even_an_open_call() {
    let chunks = [entry(0, "a", "f", X_START), entry(0, "b", "g", Y)];
    assert_calls(&chunks, &[("a", "f", Err(CutOff)), ("b", "g", Ok(Y))], &[IndexReused]);
}

#[test]
fn one_difference_splits_only_a_closed_call() {
    let (closed, open) = (entry(0, "a", "f", X), entry(0, "a", "f", X_START));
    assert_calls(&[closed.clone(), entry(0, "b", "f", "")], &[("a", "f", Ok(X)), ("b", "f", Ok("{}"))], &[IndexReused]);
    assert_calls(&[closed, entry(0, "", "g", Y)], &[("a", "f", Ok(X)), ("", "g", Ok(Y))], &[IndexReused, IdMissing]);
    assert_calls(&[open.clone(), entry(0, "b", "f", "1}")], &[("a", "f", Ok(X))], &[IdChanged, NameRepeated]);
    assert_calls(&[open, entry(0, "", "g", "1}")], &[("a", "fg", Ok(X))], &[NameInPieces]);

    let broken = [entry(0, "a", "f", r#"{"x":1}}"#), entry(0, "b", "f", Y)];
    assert_calls(&broken, &[("a", "f", Err(Malformed))], &[IdChanged, NameRepeated]);
}

#[test]
fn no_call_runs_with_its_neighbours_arguments_when_the_indexes_are_off_by_one() {
    let verdicts = |chunks: &[Value], expected: &[Verdict<'_>]| {
        assert_eq!(decode(Dialect::Chat, chat::stream(chunks.to_vec())).verdicts(), expected);
    };
    verdicts(
        &[entry(2, "a", "f", ""), fragment(1, X), entry(3, "b", "g", ""), fragment(2, Y)],
        &[Err(Ambiguous), Err(NoName), Err(CutOff)],
    );
    verdicts(
        &[entry(0, "a", "f", ""), entry(1, "b", "g", ""), fragment(1, X), fragment(2, Y)],
        &[Err(CutOff), Err(Ambiguous), Err(NoName)],
    );
    verdicts(
        &[entry(0, "a", "f", "{}"), entry(1, "b", "g", "{}"), fragment(1, X), fragment(2, Y)],
        &[Err(CutOff), Err(Ambiguous), Err(NoName)],
    );
    verdicts(&[entry(0, "a", "f", ""), entry(1, "b", "", X)], &[Err(CutOff), Err(NoName)]);
    verdicts(
        &[entry(0, "a", "f", X), entry(1, "b", "g", ""), fragment(2, Y_START)],
        &[Ok(X), Err(CutOff), Err(NoName)],
    );
}

#[test]
fn an_empty_call_is_cut_off_if_its_arguments_seem_to_have_gone_to_another() {
    let cases = [
        ([entry(0, "a", "f", X), entry(1, "b", "g", ""), fragment(0, Y)], [Err(Ambiguous), Err(CutOff)]),
        ([entry(0, "a", "f", "{}"), entry(1, "b", "g", X), fragment(1, Y)], [Err(CutOff), Err(Ambiguous)]),
        ([entry(0, "a", "f", ""), entry(1, "a", "f", X_START), fragment(1, "1}")], [Err(CutOff), Ok(X)]),
        // Nothing points elsewhere.
        ([entry(0, "a", "f", X), entry(1, "b", "g", ""), fragment(0, X)], [Ok(X), Ok("{}")]),
        ([entry(0, "a", "f", X), entry(1, "b", "g", ""), fragment(0, "{}")], [Ok(X), Ok("{}")]),
        ([entry(0, "a", "f", X), fragment(0, X), entry(1, "b", "g", "")], [Ok(X), Ok("{}")]),
        ([entry(0, "a", "f", ""), entry(1, "b", "g", X), fragment(1, X)], [Ok("{}"), Ok(X)]),
        ([entry(0, "a", "f", "{}"), entry(1, "b", "g", ""), fragment(0, X)], [Ok(X), Ok("{}")]),
        ([entry(0, "a", "f", X_START), entry(1, "b", "g", ""), fragment(0, "1} ")], [Ok(r#"{"x":1} "#), Ok("{}")]),
        ([entry(0, "a", "f", "{}"), entry(1, "a", "f", X_START), fragment(1, "1}")], [Ok("{}"), Ok(X)]),
        ([entry(0, "a", "f", ""), entry(1, "a", "g", X_START), fragment(1, "1}")], [Ok("{}"), Ok(X)]),
    ];
    for (chunks, verdicts) in cases {
        assert_eq!(decode(Dialect::Chat, chat::stream(chunks.clone())).verdicts(), verdicts, "{chunks:?}");
    }
}

#[test]
fn a_quoted_null_beside_a_later_fragment_is_no_name() {
    let chunks = [entry(0, "a", "f", X_START), entry(0, "", "null", "1}"), entry(0, "a", "null", " ")];
    assert_calls(&chunks, &[("a", "f", Ok(r#"{"x":1} "#))], &[]);
    let pieces = [entry(0, "a", "is_", ""), entry(0, "", "null", ""), fragment(0, X)];
    assert_calls(&pieces, &[("a", "is_null", Ok(X))], &[NameInPieces]);
    let empty_first = [entry(0, "a", "f", ""), entry(0, "", "null", ""), entry(0, "", "null", X)];
    assert_calls(&empty_first, &[("a", "f", Ok(X))], &[]);
    assert_calls(&[entry(0, "", "null", X)], &[("", "null", Ok(X))], &[IdMissing]);
}

#[test]
fn a_repeated_name_under_a_steady_id_never_splits() {
    assert_calls(&[entry(0, "a", "f", X), entry(0, "a", "f", Y)], &[("a", "f", Err(Ambiguous))], &[NameRepeated]);
    assert_calls(
        &[entry(0, "a", "f", X), entry(0, "", "f", X)],
        &[("a", "f", Ok(X))],
        &[NameRepeated, ArgumentsRestarted],
    );
}

#[test]
fn without_a_steady_id_a_repeated_name_is_a_call_once_it_has_arguments() {
    let repeat = [entry(0, "", "f", X_START), fragment(0, "1}"), entry(0, "", "f", "")];
    assert_calls(&repeat, &[("", "f", Ok(X))], &[IdMissing]);
    assert_calls(&[&repeat[..], &[fragment(0, " ")]].concat(), &[("", "f", Ok(r#"{"x":1} "#))], &[IdMissing]);

    let second = [&repeat[..], &[fragment(0, Y_START), fragment(0, "2}")]].concat();
    assert_calls(&second, &[("", "f", Ok(X)), ("", "f", Ok(Y))], &[IndexReused, IdMissing]);

    let rotating = [entry(0, "a", "f", X_START), entry(0, "b", "", "1}"), entry(0, "", "f", Y)];
    assert_calls(&rotating, &[("a", "f", Ok(X)), ("", "f", Ok(Y))], &[IndexReused, IdMissing, IdChanged]);
}

#[test]
fn a_call_starts_when_it_has_a_name_and_its_end_is_the_truth() {
    let chunks = [entry(0, "a", "", "{"), fragment(0, "\"x\""), entry(0, "", "get_", ":"), entry(0, "", "time", "1}")];
    let trace = decode(Dialect::Chat, chat::stream(chunks)).trace();
    let expected = [
        "start - -",
        "0.0 call a get_ Function",
        r#"0.0 fragment `{"x":`"#,
        "0.0 fragment `1}`",
        r#"0.0 good a get_time `{"x":1}`"#,
        "0 finish ToolCalls `stop`",
        "quirk name_late",
        "quirk name_in_pieces",
    ];
    assert_eq!(trace, expected);
}

#[test]
fn free_text_splits_on_a_new_id_and_is_good_only_after_a_clean_end() {
    let custom = |id: &str, input: &str| {
        chat::delta(json!({"tool_calls": [{"index": 0, "id": id, "custom": {"name": "sh", "input": input}}]}))
    };
    assert_calls(&[custom("a", "ls"), custom("b", "")], &[("a", "sh", Ok("ls")), ("b", "sh", Ok(""))], &[IndexReused]);
    assert_calls(&[custom("a", ""), custom("b", "ls")], &[("a", "sh", Ok("ls"))], &[IdChanged, NameRepeated]);
    assert_calls(&[custom("", "{}"), custom("", "{}")], &[("", "sh", Ok("{}{}"))], &[IdMissing, NameRepeated]);
    assert_calls(&[custom("a", ""), fragment(1, X)], &[("a", "sh", Ok("")), ("", "", Err(NoName))], &[IdMissing]);
    let cut = decode(Dialect::Chat, sse([custom("a", "rm -r /tmp"), chat::finish("length")]) + chat::DONE);
    assert_eq!(cut.verdicts(), [Err(CutOff)]);
}

#[test]
fn orphans_join_the_call_before_them_if_that_makes_it_good() {
    let chunks = [entry(0, "a", "f", X), entry(1, "b", "g", "{"), fragment(2, r#""y":"#), fragment(3, "2}")];
    assert_calls(&chunks, &[("a", "f", Ok(X)), ("b", "g", Ok(Y))], &[IndexChanged]);
    assert_calls(&[entry(0, "a", "f", ""), fragment(1, "{}")], &[("a", "f", Ok("{}"))], &[IndexChanged]);

    let restated = [entry(0, "a", "f", r#"{"x""#), fragment(1, ":1"), fragment(1, X)];
    assert_calls(&restated, &[("a", "f", Ok(X))], &[IndexChanged, ArgumentsRestarted]);
}

#[test]
fn other_orphans_are_broken_calls() {
    let orphan = ("", "", Err(NoName));
    assert_calls(&[fragment(0, X)], &[orphan], &[IdMissing]);
    assert_calls(&[entry(0, "a", "f", X), fragment(1, Y)], &[("a", "f", Ok(X)), orphan], &[IdMissing]);
    // They may hold the arguments of a call that has none, so it must not run as `{}`.
    assert_calls(&[entry(0, "a", "f", ""), fragment(1, X_START)], &[("a", "f", Err(CutOff)), orphan], &[IdMissing]);
    // A slot with an id is a call of its own.
    let with_id = [entry(0, "a", "f", X_START), entry(1, "b", "", "1}")];
    assert_calls(&with_id, &[("a", "f", Err(CutOff)), ("b", "", Err(NoName))], &[]);
}

#[test]
fn orphans_join_only_at_a_clean_end() {
    for (start, rest) in [(X_START, "1}"), ("{}", X)] {
        let body = sse([entry(0, "a", "f", start), fragment(1, rest), chat::finish("length")]) + chat::DONE;
        assert_eq!(decode(Dialect::Chat, body).verdicts(), [Err(CutOff), Err(NoName)]);
    }
}

#[test]
fn a_whole_message_lists_each_call_once_whatever_its_index_says() {
    assert_calls(&[message(&[("a", "f", X), ("a", "f", Y)])], &[("a", "f", Ok(X)), ("a", "f", Ok(Y))], &[IdDuplicated]);

    let restated = [entry(5, "a", "f", X), message(&[("a", "f", X), ("b", "f", Y)])];
    assert_eq!(decode(Dialect::Chat, chat::stream(restated)).calls(), [("a", "f", Ok(X)), ("b", "f", Ok(Y))]);

    let one_each = [message(&[("a", "f", "")]), message(&[("b", "f", Y)])];
    assert_eq!(decode(Dialect::Chat, chat::stream(one_each)).calls(), [("a", "f", Ok("{}")), ("b", "f", Ok(Y))]);

    let without_ids = [entry(0, "", "f", X), message(&[("", "f", X)])];
    assert_eq!(decode(Dialect::Chat, chat::stream(without_ids)).calls(), [("", "f", Ok(X))]);
}

#[test]
fn a_legacy_call_that_mirrors_an_entry_counts_once() {
    let function = json!({"name": "f", "arguments": X});
    let both = json!({"function_call": function, "tool_calls": [{"index": 0, "id": "a", "function": function}]});
    assert_calls(&[chat::delta(both)], &[("a", "f", Ok(X))], &[]);
}
