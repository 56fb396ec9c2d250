//! Responses items: their keys, their snapshots, and the summary at the end.

use serde_json::{Value, json};
use toolstream::{BrokenReason::*, CallKind, Content, Dialect, Quirk, Quirk::*};

use crate::support::{
    run::{Run, Verdict, decode},
    wire::sse,
};

const X: &str = r#"{"x":1}"#;
const Y: &str = r#"{"y":2}"#;
const X_START: &str = r#"{"x":"#;

fn call(id: &str, arguments: &str) -> Value {
    item(Some(&format!("item_{id}")), Some(id), "f", arguments)
}

fn item(id: Option<&str>, call_id: Option<&str>, name: &str, arguments: &str) -> Value {
    json!({"type": "function_call", "id": id, "call_id": call_id, "name": name, "arguments": arguments})
}

fn message(text: &str) -> Value {
    json!({"type": "message", "id": "item_m", "content": [{"type": "output_text", "text": text}]})
}

fn added(index: impl Into<Option<u32>>, item: Value) -> Value {
    json!({"type": "response.output_item.added", "output_index": index.into(), "item": item})
}

fn done(index: impl Into<Option<u32>>, item: Value) -> Value {
    json!({"type": "response.output_item.done", "output_index": index.into(), "item": item})
}

fn delta(text: &str) -> Value {
    json!({"type": "response.function_call_arguments.delta", "output_index": 0, "delta": text})
}

fn item_delta(index: Option<u32>, id: Option<&str>, text: &str) -> Value {
    json!({"type": "response.function_call_arguments.delta", "output_index": index, "item_id": id, "delta": text})
}

fn text_delta(text: &str) -> Value {
    json!({"type": "response.output_text.delta", "output_index": 0, "delta": text})
}

fn completed(events: &[Value], output: &[Value]) -> Run {
    let last = json!({"type": "response.completed", "response": {"status": "completed", "output": output}});
    let run = decode(Dialect::Responses, sse(events.iter().chain([&last])));
    assert_eq!(run.error_kind(), None);
    run
}

fn replayed_content(run: &Run) -> Vec<Value> {
    serde_json::from_value(serde_json::to_value(run.turn().replay()).unwrap()[0]["content"].take()).unwrap()
}

fn replayed_text(run: &Run) -> String {
    replayed_content(run).iter().filter_map(|piece| piece["text"].as_str()).collect()
}

#[test]
fn a_call_that_is_done_empty_takes_arguments_that_are_stated_later() {
    let start = [added(0, call("a", "")), done(0, call("a", ""))];
    assert_eq!(completed(&start, &[call("a", X)]).calls(), [("a", "f", Ok(X))]);
    assert_eq!(completed(&start, &[call("a", X_START)]).verdicts(), [Err(CutOff)]);
    assert_eq!(completed(&start, &[call("a", "{}")]).verdicts(), [Ok("{}")]);
    assert_eq!(completed(&[&start[..], &[done(0, call("a", X))]].concat(), &[]).verdicts(), [Ok(X)]);
    assert_eq!(completed(&[done(0, call("a", "{}"))], &[call("a", X)]).verdicts(), [Ok("{}")]);
    assert_eq!(completed(&start, &[call("b", X)]).calls(), [("a", "f", Ok(X))]);
    assert_eq!(completed(&[&start[..], &[delta(X_START)]].concat(), &[call("a", X)]).verdicts(), [Ok(X)]);
}

#[test]
fn a_call_that_is_done_empty_takes_nothing_else_from_a_later_item() {
    let with = |mut item: Value, key: &str, value: &str| {
        item[key] = value.into();
        item
    };
    let start = [done(0, with(call("a", ""), "caller", "c"))];
    let replay = serde_json::to_value(completed(&start, &[call("a", X)]).turn().replay()).unwrap();
    assert_eq!(replay, json!([with(call("a", X), "caller", "c")]));
    let incomplete = [with(call("a", X), "status", "incomplete")];
    assert_eq!(completed(&start, &incomplete).verdicts(), [Err(CutOff)]);
    assert_eq!(completed(&[&start[..], &[delta(X)]].concat(), &incomplete).verdicts(), [Err(CutOff)]);
    assert_eq!(completed(&start, &[with(call("a", X), "name", "g")]).calls()[0], ("a", "f", Ok("{}")));

    let arguments_done = json!({"type": "response.function_call_arguments.done", "output_index": 0, "arguments": X});
    let at_one_index = [done(0, call("a", "")), arguments_done, done(0, call("b", X))];
    assert_eq!(completed(&at_one_index, &[]).verdicts(), [Ok("{}"), Ok(X)]);
}

#[test]
fn a_message_with_text_after_its_done_item_goes_back_whole() {
    for stated in ["He", "Hello"] {
        let events = [added(0, message("")), text_delta("He"), done(0, message(stated)), text_delta("llo")];
        for summary in [&[message("Hello")][..], &[message(stated)], &[]] {
            assert_eq!(replayed_text(&completed(&events, summary)), "Hello", "{stated} and {summary:?}");
        }
    }
}

#[test]
fn a_message_that_is_never_announced_takes_its_text_back_from_the_one_before() {
    let mut items = [message("Hi"), message("Bye")];
    items[1]["id"] = "item_n".into();
    let [first, second] = items.clone().map(|item| done(0, item));
    let events = [added(0, message("")), text_delta("Hi"), first, text_delta("Bye"), second];
    for summary in [&items[..], &[]] {
        let run = completed(&events, summary);
        assert_eq!((run.turn().text(), json!(run.turn().replay())), ("HiBye".into(), json!(items)));
    }
}

#[test]
fn a_content_part_delta_is_text() {
    let delta = json!({"type": "response.content_part.delta", "output_index": 0, "delta": "a"});
    assert_eq!(completed(&[delta], &[]).turn().text(), "a");
}

#[test]
fn a_valid_snapshot_replaces_the_fragments_but_an_empty_one_erases_nothing() {
    let padded = format!("{X} ");
    let cases: [(&str, &str, Verdict<'_>, &[Quirk]); 12] = [
        (X, X, Ok(X), &[]),
        ("", X, Ok(X), &[]),
        (X_START, X, Ok(X), &[]),
        (X, "", Ok(X), &[]),
        (X, "{ }", Ok(X), &[]),
        (X, "null", Ok(X), &[]),
        (X, X_START, Ok(X), &[]),
        (X, r#"{"x":1}{"y":2}"#, Ok(X), &[]),
        (X, Y, Ok(Y), &[FragmentsReplaced]),
        (X, &padded, Ok(&padded), &[FragmentsReplaced]),
        ("{}", X_START, Err(CutOff), &[FragmentsReplaced]),
        (X_START, "{}", Err(CutOff), &[]),
    ];
    for (streamed, snapshot, verdict, quirks) in cases {
        let arguments_done =
            json!({"type": "response.function_call_arguments.done", "output_index": 0, "arguments": snapshot});
        let start = [added(0, call("a", "")), delta(streamed)];
        let runs = [
            completed(&[&start[..], &[done(0, call("a", snapshot))]].concat(), &[]),
            completed(&[&start[..], &[arguments_done]].concat(), &[]),
            completed(&start, &[call("a", snapshot)]),
        ];
        for run in runs {
            assert_eq!((run.verdicts(), &*run.quirks()), (vec![verdict], quirks), "{streamed} then {snapshot}");
        }
    }
}

#[test]
fn a_call_is_frozen_at_its_done_item() {
    let events = [added(0, call("a", "")), done(0, call("a", X)), delta("junk"), done(0, call("a", Y))];
    let run = completed(&events, &[call("a", Y)]);
    assert_eq!((run.calls(), run.quirks()), (vec![("a", "f", Ok(X))], vec![FragmentAfterEnd]));
    assert_eq!(decode(Dialect::Responses, sse(&events[..2])).verdicts(), [Ok(X)]);
}

#[test]
fn an_incomplete_call_is_broken_even_if_its_text_is_whole() {
    let mut item = call("a", X);
    item["status"] = "incomplete".into();
    assert_eq!(completed(&[done(0, item)], &[]).verdicts(), [Err(CutOff)]);
}

#[test]
fn the_done_items_id_wins() {
    let run = completed(&[added(0, call("a", "")), done(0, call("b", X))], &[]);
    assert_eq!(run.trace()[1..4], ["0.0 call a f Function", r#"0.0 fragment `{"x":1}`"#, r#"0.0 good b f `{"x":1}`"#]);
    assert_eq!(run.quirks(), [IdChanged]);
    assert_eq!(completed(&[added(0, call("", "")), done(0, call("b", X))], &[]).quirks(), [IdLate]);
}

#[test]
fn a_reused_index_holds_a_new_call_unless_the_item_repeats() {
    let both = [("a", "f", Ok(X)), ("b", "f", Ok(Y))];
    assert_eq!(completed(&[done(0, call("a", X)), done(0, call("b", Y))], &[]).calls(), both);
    let overlapping = [added(0, call("a", "")), added(0, call("b", "")), done(0, call("a", X)), done(0, call("b", Y))];
    assert_eq!(completed(&overlapping, &[]).calls(), both);
    assert_eq!(completed(&[added(0, call("a", "")), added(0, call("a", "")), delta(X)], &[]).calls(), both[..1]);
    assert_eq!(completed(&[delta(X), added(0, call("a", ""))], &[]).calls(), both[..1]);
}

#[test]
fn an_item_that_is_announced_after_it_is_done_counts_once() {
    for index in [Some(0), None] {
        let (start, end) = (added(index, call("a", "")), done(index, call("a", X)));
        let again = [&start, &end, &start, &start].map(Value::clone);
        for events in [&again[1..3], &again[..3], &again] {
            for summary in [&[][..], &[call("a", X)], &[call("a", "")]] {
                let run = completed(events, summary);
                assert_eq!((run.calls(), run.quirks()), (vec![("a", "f", Ok(X))], vec![]), "{events:?}");
            }
        }
        let mut listed = message("a");
        listed["status"] = "completed".into();
        let run = completed(&[done(index, message("a")), added(index, message(""))], &[listed]);
        let contents: Vec<_> = run.turn().choices()[0].parts().map(|part| part.content()).collect();
        assert_eq!(contents, [Content::Text("a")]);
    }
}

#[test]
fn a_late_announcement_is_known_whatever_its_item_id() {
    let (a, b, x, y) = (Some("a"), Some("b"), Some("x"), Some("y"));
    for (first, second) in [(Some(0), Some(1)), (Some(0), Some(0)), (None, None)] {
        for (done_as, added_as) in [(None, None), (x, None), (None, x), (x, y), (x, x)] {
            let (end, late) = (done(first, item(done_as, a, "f", X)), added(first, item(added_as, a, "f", "")));
            let other = [added(second, item(x, b, "g", "")), done(second, item(x, b, "g", Y))];
            let orders = [
                [&[end.clone(), late.clone()][..], &other].concat(),
                [&[end.clone(), late.clone(), late.clone()][..], &other].concat(),
                [&[end][..], &other, &[late]].concat(),
            ];
            for events in orders {
                assert_eq!(completed(&events, &[]).calls(), [("a", "f", Ok(X)), ("b", "g", Ok(Y))], "{events:?}");
            }
        }
        for id in [None, x] {
            let (start, end) = (added(first, item(id, None, "f", "")), done(first, item(id, None, "f", X)));
            for order in [&[&end, &start][..], &[&start, &end, &start]] {
                let events: Vec<_> = order.iter().copied().cloned().collect();
                assert_eq!(completed(&events, &[]).verdicts(), [Ok(X)], "{events:?}");
            }
        }
    }
}

#[test]
fn a_call_with_its_own_item_id_starts_at_once_whatever_else_it_shares() {
    for index in [Some(0), None] {
        for call_id in [Some("a"), None] {
            let call = |id, arguments| item(Some(id), call_id, "f", arguments);
            let events = [added(index, call("x", "")), done(index, call("x", X)), added(index, call("y", Y))];
            assert_eq!(decode(Dialect::Responses, sse(&events)).verdicts(), [Ok(X), Ok(Y)], "{events:?}");
        }
    }
}

#[test]
fn open_items_at_one_index_are_told_apart_by_item_id() {
    let search = json!({"type": "web_search_call", "id": "w"});
    let call = |id, arguments| item(Some(id), None, "f", arguments);
    let starts = [search.clone(), call("x", ""), call("y", "")].map(|item| added(0, item));
    let ends = [search, call("x", X), call("y", Y)].map(|item| done(0, item));
    let run = completed(&[starts, ends].concat(), &[]);
    assert_eq!((run.verdicts(), run.turn().replay().len()), (vec![Ok(X), Ok(Y)], 3));
}

#[test]
fn fragments_at_a_shared_index_go_by_item_id_however_alike_they_are() {
    let piece = |id, text| item_delta(Some(0), Some(id), text);
    let mut events = vec![added(0, call("a", "")), piece("item_a", r#"{"x":""#)];
    events.extend(vec![piece("item_a", "x"); 4]);
    events.extend([added(0, call("b", "")), piece("item_b", r#"{"y":""#)]);
    events.extend([piece("item_b", "y"), piece("item_b", "y"), piece("item_a", "x")].into_iter().cycle().take(9));
    events.extend([piece("item_a", r#""}"#), piece("item_b", r#""}"#)]);
    let run = completed(&events, &[]);
    assert_eq!(run.calls(), [("a", "f", Ok(r#"{"x":"xxxxxxx"}"#)), ("b", "f", Ok(r#"{"y":"yyyyyy"}"#))]);
    assert_eq!(run.quirks(), [IndexReused]);
}

#[test]
fn a_call_that_is_done_as_empty_does_not_run_with_the_fragments_of_another() {
    let verdicts = |indexes: [Option<u32>; 3], finals: [&str; 2]| {
        let [first, second, fragment] = indexes;
        let events = [
            added(first, call("a", "")),
            added(second, call("b", "")),
            item_delta(fragment, None, X),
            done(second, call("b", finals[1])),
            done(first, call("a", finals[0])),
        ];
        let run = completed(&events, &[]);
        run.calls().into_iter().map(|(.., verdict)| verdict.unwrap().to_owned()).collect::<Vec<_>>()
    };
    for unclear in [[None; 3], [Some(0); 3], [Some(0), Some(1), None]] {
        assert_eq!(verdicts(unclear, [X, "{}"]), [X, "{}"], "{unclear:?}");
        assert_eq!(verdicts(unclear, [Y, "{}"]), [Y, X], "{unclear:?}");
        assert_eq!(verdicts(unclear, ["{}", "{}"]), ["{}", X], "{unclear:?}");
    }
    assert_eq!(verdicts([Some(0), Some(1), Some(1)], [X, "{}"]), [X, X]);
}

#[test]
fn done_items_that_take_turns_at_one_index_count_once_each() {
    let dones = [done(0, call("a", X)), done(0, call("b", Y))];
    let run = completed(&[&[added(0, call("a", "")), added(0, call("b", ""))], &dones[..], &dones].concat(), &[]);
    assert_eq!(run.calls(), [("a", "f", Ok(X)), ("b", "f", Ok(Y))]);
}

#[test]
fn an_announcement_with_no_ids_that_only_repeats_another_is_withdrawn_at_a_clean_end() {
    let start = added(0, item(None, None, "f", ""));
    let events = [start.clone(), start, done(0, item(None, None, "f", X))];
    let run = completed(&events, &[]);
    assert_eq!((run.verdicts(), run.quirks()), (vec![Ok(X)], vec![IdMissing, NameRepeated]));
    assert!(run.trace().contains(&"0.0 broken Withdrawn ``".into()));
    assert_eq!(decode(Dialect::Responses, sse(&events)).verdicts(), [Err(CutOff), Ok(X)]);
    // With no done item to stand for it, it is a call with no arguments.
    assert_eq!(completed(&events[..1], &[]).verdicts(), [Ok("{}")]);
}

#[test]
fn text_that_comes_before_its_announcement_counts_once() {
    assert_eq!(completed(&[text_delta("Hi"), added(0, message("")), done(0, message("Hi"))], &[]).turn().text(), "Hi");
}

#[test]
fn a_second_call_with_the_same_place_and_ids_is_not_lost() {
    for index in [Some(0), None] {
        for item_id in [Some("x"), None] {
            let call = |arguments| item(item_id, Some("a"), "f", arguments);
            let start = added(index, call(""));
            let piece = item_delta(index, item_id, Y);
            let first = [start.clone(), done(index, call(X)), start];
            for rest in [&[piece, done(index, call(""))][..], &[done(index, call(Y))]] {
                assert_eq!(completed(&[&first, rest].concat(), &[]).verdicts(), [Ok(X), Ok(Y)], "{rest:?}");
            }
        }
    }
}

#[test]
fn a_done_item_of_another_name_is_another_call() {
    for (index, item_id) in [(Some(0), "other"), (None, "other"), (None, "item_a")] {
        let other = done(index, item(Some(item_id), Some("a"), "g", Y));
        let run = completed(&[done(index, call("a", X)), other.clone(), other], &[]);
        assert_eq!((run.verdicts(), run.quirks()), (vec![Ok(X), Ok(Y)], vec![IdDuplicated]));
    }
}

#[test]
fn with_no_index_either_id_names_the_call() {
    let named = |id, text| json!({"type": "response.function_call_arguments.delta", "item_id": id, "delta": text});
    let events = [
        added(None, call("a", "")),
        added(None, call("b", "")),
        named("item_a", X_START),
        named("b", r#"{"y":"#),
        named("a", "1}"),
        named("unknown", "2}"),
        done(None, call("a", "")),
        done(None, call("b", "")),
    ];
    let run = completed(&events, &[call("a", X), call("b", Y)]);
    assert_eq!((run.calls(), run.quirks()), (vec![("a", "f", Ok(X)), ("b", "f", Ok(Y))], vec![]));
}

#[test]
fn the_summary_adds_only_what_was_never_streamed() {
    let run = completed(&[done(3, call("b", Y))], &[message("Hi"), call("a", X), call("b", Y)]);
    assert_eq!((run.calls(), &*run.turn().text()), (vec![("b", "f", Ok(Y)), ("a", "f", Ok(X))], "Hi"));

    // Here the summary has other ids, and only the places match.
    assert_eq!(completed(&[done(0, call("a", X))], &[call("z", X)]).calls(), [("a", "f", Ok(X))]);
    assert_eq!(completed(&[], &[call("a", X), call("a", Y)]).verdicts(), [Ok(X), Ok(Y)]);
    assert_eq!(completed(&[], &[message("a"), message("b")]).turn().text(), "ab");

    let reasoning = json!({"type": "reasoning", "summary": [{"text": "one"}, {"text": "two"}]});
    let shifted = completed(&[text_delta("Hi")], &[reasoning, message("Hi")]);
    assert_eq!((&*shifted.turn().text(), &*shifted.turn().reasoning()), ("Hi", "onetwo"));
}

#[test]
fn a_streamed_item_stands_for_only_one_in_the_summary() {
    let (a, b) = (call("a", X), call("b", Y));
    for (index, summary) in [(0, [b.clone(), a.clone()]), (1, [a.clone(), b])] {
        assert_eq!(completed(&[done(index, a.clone())], &summary).calls(), [("a", "f", Ok(X)), ("b", "f", Ok(Y))]);
    }

    let named = |id, text| json!({"type": "message", "id": id, "content": [{"type": "output_text", "text": text}]});
    let (one, two) = (named("m1", "One. "), named("m2", "Two."));
    let renamed = [named("n1", "One. "), named("n2", "Two.")];
    let unkeyed = json!({"type": "response.output_text.delta", "delta": "One. Two."});
    for summary in [[one.clone(), two.clone()], renamed] {
        let streams = [
            vec![done(0, one.clone())],
            vec![done(None, one.clone())],
            vec![done(None, one.clone()), done(None, two.clone())],
            vec![done(1, one.clone()), done(2, two.clone())],
            vec![unkeyed.clone()],
        ];
        for events in streams {
            assert_eq!(completed(&events, &summary).turn().text(), "One. Two.", "{events:?} {summary:?}");
        }
    }
}

#[test]
fn shared_changed_and_missing_ids_neither_lose_nor_double_an_item() {
    let tool = |id, f, text| json!({"type": "function_call", "id": "x", "call_id": id, "name": f, "arguments": text});
    let reasoning = json!({"type": "reasoning", "id": "x", "summary": []});
    let cases = [
        (vec![done(0, tool("a", "f", X))], vec![reasoning.clone(), tool("a", "f", X), tool("b", "g", Y)]),
        (vec![done(0, tool("a", "f", X))], vec![tool("a", "f", X), tool("a", "g", Y)]),
        (vec![done(0, tool("a", "f", X))], vec![tool("a", "f", X), tool("a", "f", X), tool("b", "g", Y)]),
        (vec![done(0, tool("", "g", Y))], vec![tool("a", "f", X), tool("b", "g", Y)]),
        (vec![done(0, tool("old", "g", Y))], vec![reasoning, tool("a", "f", X), tool("b", "g", Y)]),
        (vec![delta(Y)], vec![tool("a", "f", X), tool("b", "g", Y)]),
    ];
    for (events, summary) in cases {
        let run = completed(&events, &summary);
        let mut calls: Vec<_> = run.calls().into_iter().map(|(_, name, verdict)| (name, verdict)).collect();
        calls.sort_by_key(|&(name, _)| name);
        assert_eq!(calls, [("f", Ok(X)), ("g", Ok(Y))], "{events:?} {summary:?}");
    }

    let piece = |index, text| json!({"type": "response.output_text.delta", "output_index": index, "delta": text});
    let shifted = completed(&[piece(1, "One. "), piece(2, "Two.")], &[message("One. "), message("Two.")]);
    assert_eq!(shifted.turn().text(), "One. Two.");
}

#[test]
fn a_corrected_call_that_is_listed_twice_counts_once() {
    let run = completed(&[added(0, call("a", "")), delta(Y), done(0, call("a", X))], &[call("a", X), call("a", X)]);
    assert_eq!(run.verdicts(), [Ok(X)]);
}

#[test]
fn a_summary_that_cuts_the_text_in_other_places_adds_nothing() {
    let run = completed(&[done(0, message("abc"))], &["a", "b", "c"].map(message));
    assert_eq!((&*run.turn().text(), run.quirks()), ("abc", vec![]));
}

#[test]
fn a_refusal_may_come_only_in_the_summary() {
    let mut refusing = message("");
    refusing["content"] = json!([{"type": "refusal", "refusal": "No."}]);
    assert_eq!(completed(&[done(0, message(""))], &[refusing]).turn().refusal(), "No.");
}

#[test]
fn a_text_snapshot_completes_or_corrects_the_text() {
    for (snapshot, text, quirks) in
        [("Hello", "Hello", vec![]), ("", "Hel", vec![]), ("{}", "{}", vec![FragmentsReplaced])]
    {
        let run = completed(&[text_delta("Hel"), done(0, message(snapshot))], &[]);
        assert_eq!((&*run.turn().text(), &*replayed_text(&run), run.quirks()), (text, text, quirks));
    }
    let corrected = [text_delta("x"), added(0, message("")), done(0, message("Hel")), text_delta("l"), text_delta("o")];
    assert!(completed(&corrected, &[]).turn().text().ends_with("Hello"));

    let text_done = json!({"type": "response.output_text.done", "output_index": 0, "text": "Hi"});
    assert_eq!(completed(std::slice::from_ref(&text_done), &[]).turn().text(), "Hi");
    assert_eq!(completed(&[text_delta("Hi"), text_done], &[]).turn().text(), "Hi");
}

#[test]
fn text_that_a_done_item_leaves_out_goes_back_before_what_it_holds() {
    let refusal = json!({"type": "refusal", "refusal": "No"});
    let run = completed(&[text_delta("Hi"), done(0, json!({"type": "message", "content": [refusal]}))], &[]);
    assert_eq!(replayed_content(&run), [json!({"type": "output_text", "text": "Hi", "annotations": []}), refusal]);
}

#[test]
fn a_message_may_go_on_at_the_index_of_a_call() {
    let more = json!({"type": "response.output_text.delta", "output_index": 1, "delta": "!"});
    let first = [added(0, message("")), text_delta("Hi"), done(0, message("Hi")), done(1, call("a", X))];
    let second = [added(1, message("")), more, done(1, message("Hi!")), done(2, call("b", Y))];
    let third = [added(2, message("")), done(2, message("Hi!"))];
    let run = completed(&[&first[..], &second, &third].concat(), &[message("Hi!"), call("a", X), call("b", Y)]);
    assert_eq!((run.turn().text(), run.verdicts()), ("Hi!".into(), vec![Ok(X), Ok(Y)]));
    assert_eq!((run.turn().replay().len(), run.quirks()), (3, vec![IndexReused]));

    for last in [&second[..2], &second[..1]] {
        let run = completed(&[&first[..], last, &[done(1, message("!"))]].concat(), &[]);
        assert_eq!((run.turn().text(), replayed_text(&run)), ("Hi!".into(), "Hi!".into()));
    }
    let again = json!({"type": "response.output_text.delta", "output_index": 1, "delta": "Hi"});
    for (last, whole) in
        [(vec![done(1, message("! Oh, Hi"))], "Hi! Oh, Hi"), (vec![again, done(1, message("Hi"))], "HiHi")]
    {
        let run = completed(&[&first[..], &[added(1, message(""))], &last].concat(), &[]);
        assert_eq!((run.turn().text(), replayed_text(&run)), (whole.into(), whole.into()));
    }
}

#[test]
fn a_message_may_move_to_the_next_index_when_reasoning_interrupts_it() {
    let thought = json!({"type": "reasoning", "id": "item_r", "summary": []});
    let more = json!({"type": "response.output_text.delta", "output_index": 1, "item_id": "item_m", "delta": "!"});
    let events = [added(0, message("")), text_delta("Hi"), added(0, thought.clone()), done(0, thought.clone()), more];
    for end in [&[done(1, message("Hi!"))][..], &[]] {
        let run = completed(&[&events[..], end].concat(), &[thought.clone(), message("Hi!")]);
        assert_eq!((run.turn().text(), run.turn().replay().len(), run.quirks()), ("Hi!".into(), 2, vec![IndexReused]));
    }
}

#[test]
fn free_text_is_good_once_it_is_completed_or_followed() {
    let custom = |input| json!({"type": "custom_tool_call", "call_id": "a", "name": "sh", "input": input});
    let verdict = |events: &[Value]| decode(Dialect::Responses, sse(events)).verdicts()[0].map(String::from);
    let cut = json!({"type": "response.incomplete", "response": {}});
    let mut with_status = custom("rm");
    with_status["status"] = "completed".into();
    assert_eq!(verdict(&[added(0, custom("rm"))]), Err(CutOff));
    assert_eq!(verdict(&[done(0, custom("rm")), cut.clone()]), Err(CutOff));
    assert_eq!(verdict(&[done(0, custom("rm")), added(1, call("b", "")), cut]), Ok("rm".into()));
    assert_eq!(verdict(&[done(0, with_status)]), Ok("rm".into()));

    let run = completed(&[added(0, custom("")), done(0, custom("{}")), delta("late")], &[]);
    assert_eq!(run.quirks(), [FragmentAfterEnd]);
    let call = run.turn().tool_calls().next().unwrap().unwrap();
    assert_eq!((call.kind(), call.parse::<&str>().unwrap()), (CallKind::FreeText, "{}"));
}

#[test]
fn a_built_in_call_takes_its_arguments_only_from_its_done_item() {
    let shell = |command| json!({"type": "shell_call", "call_id": "a", "action": {"commands": [command]}});
    let run = completed(&[added(0, shell("")), done(0, shell("ls"))], &[]);
    assert_eq!((run.calls(), run.quirks()), (vec![("a", "shell_call", Ok(r#"{"commands":["ls"]}"#))], vec![]));
    assert_eq!(completed(&[added(0, shell(""))], &[]).verdicts(), [Err(CutOff)]);
}

#[test]
fn a_built_in_that_turns_out_to_be_hosted_is_no_call() {
    let mut hosted = json!({"type": "shell_call", "call_id": "a", "action": {"commands": ["ls"]}});
    let local = hosted.clone();
    hosted["environment"] = json!({"type": "container_reference"});
    for index in [Some(0), None] {
        let run = completed(&[added(index, local.clone()), done(index, hosted.clone())], &[]);
        assert_eq!(run.calls(), []);
        assert_eq!(serde_json::to_value(run.turn().replay()).unwrap(), json!([hosted]));
    }
}

#[test]
fn a_search_that_is_reported_as_free_text_is_no_call() {
    let search = |input| json!({"type": "custom_tool_call", "id": "c", "call_id": "xs_call-1", "name": "x_keyword_search", "input": input});
    let fragment = json!({"type": "response.custom_tool_call_input.delta", "output_index": 0, "delta": X});
    for events in [&[added(0, search("")), fragment, done(0, search(X))][..], &[]] {
        let run = completed(events, &[search(X)]);
        assert!(!run.trace().concat().contains("call"), "{:?}", run.trace());
        assert_eq!(serde_json::to_value(run.turn().replay()).unwrap(), json!([search(X)]));
    }
}

#[test]
fn a_hosted_built_in_that_is_stated_again_counts_once() {
    let hosted = json!({"type": "tool_search_call", "id": "x", "call_id": null, "execution": "server"});
    for again in [done(0, hosted.clone()), added(0, hosted.clone())] {
        let run = completed(&[done(0, hosted.clone()), again], &[]);
        assert_eq!(serde_json::to_value(run.turn().replay()).unwrap(), json!([hosted]));
    }
}

#[test]
fn steering_that_fails_does_not_fail_the_response() {
    for name in ["response.steer.failed", "response.inject.failed"] {
        let setback = json!({"type": name, "error": {"code": "invalid_input", "message": "No."}});
        assert_eq!(completed(&[text_delta("a"), setback, text_delta("b")], &[]).turn().text(), "ab");
    }
}

#[test]
fn a_call_keeps_its_namespace() {
    let mut item = call("a", X);
    item["namespace"] = "crm".into();
    let run = completed(&[added(0, call("a", "")), done(0, item)], &[]);
    assert_eq!(run.turn().tool_calls().next().unwrap().unwrap().namespace(), Some("crm"));
}

#[test]
fn the_summary_does_not_alter_an_item_that_is_done() {
    let reasoning = |secret| json!({"type": "reasoning", "id": "r", "summary": [], "encrypted_content": secret});
    let run = completed(&[done(0, reasoning("as done"))], &[reasoning("as summed up")]);
    assert_eq!(serde_json::to_value(run.turn().replay()).unwrap(), json!([reasoning("as done")]));
}

#[test]
fn but_it_supplies_encrypted_content_that_the_same_item_lacks() {
    let reasoning = |id, secret: Value| json!({"type": "reasoning", "id": id, "encrypted_content": secret});
    let replay = |streamed| {
        let run = completed(&[done(0, streamed)], &[reasoning("r", "E".into())]);
        run.turn().replay().iter().map(|item| item.get()).collect::<String>()
    };
    for streamed in [reasoning("r", Value::Null), reasoning("r", "".into()), json!({"type": "reasoning", "id": "r"})] {
        let item = replay(streamed);
        assert_eq!(serde_json::from_str::<Value>(&item).unwrap(), reasoning("r", "E".into()));
        assert_eq!(item.matches("encrypted_content").count(), 1);
    }
    assert_eq!(replay(reasoning("other", Value::Null)), reasoning("other", Value::Null).to_string());
}

#[test]
fn the_summary_does_not_repeat_refusals_that_came_only_in_done_items() {
    let refusal = |id, text| json!({"type": "message", "id": id, "content": [{"type": "refusal", "refusal": text}]});
    let items = [refusal("m1", "No. "), refusal("m2", "Never.")];
    let mut reworded = items.clone();
    reworded.iter_mut().for_each(|item| item["status"] = "completed".into());
    for summary in [&items, &reworded] {
        let run = completed(&[done(0, items[0].clone()), done(1, items[1].clone())], summary);
        assert_eq!(run.turn().refusal(), "No. Never.");
    }
}

#[test]
fn a_listed_item_is_passed_unread_only_if_it_is_done_and_the_same() {
    let (first, second) = (call("a", X), call("b", Y));
    let both = [("a", "f", Ok(X)), ("b", "f", Ok(Y))];
    let summary = [first.clone(), second.clone()];
    assert_eq!(completed(&[done(0, first.clone())], &summary).calls(), both);
    assert_eq!(completed(&[done(1, second), done(0, first)], &summary).calls().len(), 2);

    // Only its listing closes this one, and free text needs that after a token limit.
    let free = json!({"type": "custom_tool_call", "call_id": "a", "name": "f", "input": "text", "status": "completed"});
    let last = json!({"type": "response.incomplete", "response": {"output": [free]}});
    assert_eq!(decode(Dialect::Responses, sse([added(0, free), last])).verdicts(), [Ok("text")]);
}

#[test]
fn a_refusal_does_not_take_over_the_id_of_its_message() {
    let piece = |kind, id, text| json!({"type": format!("response.{kind}.delta"), "item_id": id, "delta": text});
    let other = json!({"type": "message", "id": "other"});
    let events = [
        added(None, message("")),
        added(None, other),
        piece("refusal", "item_m", "No."),
        piece("output_text", "item_m", "Hi"),
    ];
    let run = completed(&events, &[]);
    assert_eq!(run.turn().choices()[0].part(0).unwrap().content(), toolstream::Content::Text("Hi"));
}

#[test]
fn a_call_that_was_withdrawn_and_is_stated_again_starts_anew() {
    let other = json!({"type": "something_else", "id": "item_a"});
    let mut anonymous = call("a", "");
    anonymous["call_id"] = Value::Null;
    let run = completed(&[added(0, anonymous), added(0, other)], &[call("a", X)]);
    assert_eq!(run.calls(), [("a", "f", Ok(X))]);
}

#[test]
fn texts_that_are_never_announced_are_told_apart_by_item_id() {
    let piece = |id: &str, text: &str| json!({"type": "response.output_text.delta", "item_id": id, "delta": text});
    let whole =
        |id: &str, text: &str| json!({"type": "message", "id": id, "content": [{"type": "output_text", "text": text}]});
    let events =
        [piece("m", "a"), added(None, whole("n", "")), piece("n", "b"), piece("m", "c"), done(None, whole("n", "b"))];
    let run = completed(&events, &[]);
    let contents: Vec<_> = run.turn().choices()[0].parts().map(|part| part.content()).collect();
    assert_eq!(contents, [Content::Text("ac"), Content::Text("b")]);
}

#[test]
fn a_message_that_is_announced_or_finished_twice_counts_once() {
    let events =
        [added(0, message("")), added(0, message("")), text_delta("a"), done(0, message("a")), done(0, message("a"))];
    let run = completed(&events, &[]);
    let contents: Vec<_> = run.turn().choices()[0].parts().map(|part| part.content()).collect();
    assert_eq!(contents, [Content::Text("a")]);
}

#[test]
fn an_events_type_may_stand_anywhere_and_no_lookalike_passes_for_it() {
    let (tag, other) = (r#""type":"response.output_text.delta""#, r#""type":"response.failed""#);
    let escaped = tag.replace("delta", r"d\u0065lta");
    let payloads = [
        format!(r#"{{{tag},"delta":"a"}}"#),
        format!(r#"{{"id":"e",{tag},"delta":"a",{other}}}"#),
        format!(r#"{{"id":"\",\"type\":\"response.failed",{tag},"delta":"a"}}"#),
        format!(r#"{{"id":"e","delta":"a",{tag}}}"#),
        format!(r#"{{"delta":"a",{tag}}}"#),
        format!(r#"{{"delta":"a",{tag} }} "#),
        format!(r#"{{"delta":"a", {tag}}}"#),
        format!(r#"{{"delta":"a",{escaped}}}"#),
        format!(r#"{{"delta":"a",{tag},{other}}}"#),
        format!(r#"{{"delta":"a",{tag},"x":{{"y":1,{other}}}}}"#),
        format!(r#"{{"delta":"a",{tag},"x,\"type":"response.failed"}}"#),
        format!(r#"{{"delta":"a",{tag},"x":",\"type\":\"response.failed"}}"#),
        format!("{{\"delta\":\"a\",\"x\":{{\"y\":1,{other}}}\ndata: ,{tag}}}"),
    ];
    for payload in payloads {
        let body = format!("data: {payload}\n\n").repeat(4) + "data: {\"type\":\"response.completed\"}\n\n";
        assert_eq!(decode(Dialect::Responses, body).outcome.expect(&payload).text(), "aaaa", "{payload}");
    }
}

#[test]
fn a_bare_event_is_no_reply_though_its_type_comes_after_the_members_of_one() {
    let streams = [
        (
            Dialect::Responses,
            r#"{"id":"x","output":[{"type":"message","content":"b"}],"delta":"a","type":"response.output_text.delta"}"#,
            r#"{"response":{"id":"r"},"type":"response.completed"}"#,
        ),
        (
            Dialect::Cohere,
            r#"{"message":{"content":{"text":"b"}},"finish_reason":"ERROR","delta":{"message":{"content":{"text":"a"}}},"type":"content-delta"}"#,
            r#"{"id":"r","delta":{"finish_reason":"COMPLETE"},"type":"message-end"}"#,
        ),
    ];
    for (dialect, event, end) in streams {
        let turn = decode(dialect, format!("{event}\n").repeat(4) + end).outcome.unwrap();
        assert_eq!((&*turn.text(), turn.id()), ("aaaa", Some("r")), "{dialect}");
    }
}
