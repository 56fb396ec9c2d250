//! The verdict on a call's argument text.

use toolstream::{BrokenReason::*, Dialect, Quirk, Quirk::*};

use crate::support::{
    run::{Run, Verdict, decode},
    wire::{chat, sse},
};

fn ending_with(reason: &str, fragments: &[&str]) -> Run {
    let fragments = fragments.iter().map(|text| chat::fragment(0, text));
    let chunks = [chat::entry(0, "a", "f", "")].into_iter().chain(fragments).chain([chat::finish(reason)]);
    decode(Dialect::Chat, sse(chunks) + chat::DONE)
}

#[track_caller]
fn assert_verdict(fragments: &[&str], verdict: Verdict<'_>, quirks: &[Quirk]) {
    let run = ending_with("tool_calls", fragments);
    assert_eq!((run.verdicts(), &*run.quirks()), (vec![verdict], quirks), "{fragments:?}");
    if let Some(Err(broken)) = run.turn().tool_calls().next() {
        assert_eq!(broken.raw_arguments(), fragments.concat());
    }
}

#[test]
fn an_object_is_good_byte_for_byte() {
    for text in [" { \"b\" : 1.50,\n\"a\":1e999 } ", r#"{"a":1,"a":2}"#, r#"{"a":"\u00e9\/"}"#, r#"{"":{}}"#] {
        assert_verdict(&[text], Ok(text), &[]);
        assert_eq!(ending_with("length", &[text]).verdicts(), [Ok(text)]);
    }
}

#[test]
fn no_arguments_are_good_only_after_a_clean_end() {
    let empties: [(&[&str], &[Quirk]); 7] = [
        (&[], &[]),
        (&[" \n"], &[]),
        (&["{}"], &[]),
        (&[" { ", "} "], &[]),
        (&["nu", "ll "], &[ArgumentsNull]),
        (&[r#""{}""#], &[ArgumentsDoubleEncoded]),
        (&["{}", "{}"], &[ArgumentsRestarted]),
    ];
    for (fragments, quirks) in empties {
        assert_verdict(fragments, Ok("{}"), quirks);
        for reason in ["length", "content_filter", "new_word"] {
            assert_eq!(ending_with(reason, fragments).verdicts(), [Err(CutOff)], "{fragments:?} and {reason}");
        }
    }
}

#[test]
fn a_string_is_unwrapped_once_if_it_holds_an_object() {
    assert_verdict(&[r#""{\"a\":"#, r#"1}""#], Ok(r#"{"a":1}"#), &[ArgumentsDoubleEncoded]);
    for text in [r#""{\"a\":""#, r#""[1]""#, r#""\"{}\"""#, r#""""#, "[]", "[{}]", "1", "true"] {
        assert_verdict(&[text], Err(NotAnObject), &[]);
    }
}

#[test]
fn open_text_is_never_closed() {
    let whole = r#"{"a":[1.5e3,true,"\u00e9"]}"#;
    (1..whole.len()).for_each(|end| assert_verdict(&[&whole[..end]], Err(CutOff), &[]));
}

#[test]
fn only_control_characters_inside_strings_are_escaped() {
    let (raw, escaped) =
        ("{\n\"a\":\"\\\"\n\t\u{1f} \\\\\",\t\"b\":1}", "{\n\"a\":\"\\\"\\n\\t\\u001f \\\\\",\t\"b\":1}");
    assert_verdict(&[raw], Ok(escaped), &[ArgumentsControlCharacters]);
    assert_verdict(&["{\"a\":\"\n"], Err(CutOff), &[ArgumentsControlCharacters]);
    for text in ["{\"a\":\u{1}1}", "{\"a\":\"\n\",}", "{\"a\":\"\\\n\"}"] {
        assert_verdict(&[text], Err(Malformed), &[]);
    }
}

#[test]
fn nothing_is_dropped_or_invented_to_make_text_parse() {
    for text in
        [r#"{"a":1,}"#, "{'a':1}", r#"{"a":1}}"#, r#"{"a":1} ok"#, r#"ok {"a":1}"#, r#"[]{"a":1}"#, r#"{"a":01}"#]
    {
        assert_verdict(&[text], Err(Malformed), &[]);
    }
}

#[test]
fn arguments_may_be_as_deep_as_serde_json_reads() {
    let nested = |depth| format!("{}1{}", r#"{"a":"#.repeat(depth), "}".repeat(depth));
    let deepest = ending_with("stop", &[&nested(127)]);
    assert!(deepest.turn().tool_calls().next().unwrap().unwrap().parse::<serde_json::Value>().is_ok());
    assert_verdict(&[&nested(128)], Err(TooDeep), &[]);
}

#[test]
fn a_fragment_that_comes_as_a_value_is_judged_as_its_text_is() {
    let nested = |depth| format!("{}1{}", r#"{"a":"#.repeat(depth), "}".repeat(depth));
    let (object, deepest, too_deep) = (r#"{"a":1}"#, &*nested(127), &*nested(128));
    let cases: [(&[&str], Verdict<'_>); 9] = [
        (&[object], Ok(object)),
        (&[deepest], Ok(deepest)),
        (&[too_deep], Err(TooDeep)),
        (&["{ }"], Ok("{}")),
        (&["[1]"], Err(NotAnObject)),
        (&["{}", object], Ok(object)),
        (&[object, object, object], Ok(object)),
        (&[object, r#"{"a":2}"#], Err(Ambiguous)),
        (&[object, "1"], Err(Malformed)),
    ];
    for (values, verdict) in cases {
        let fragments = values.iter().map(|value| sse([chat::fragment(0, "?")]).replace(r#""?""#, value));
        let body = sse([chat::entry(0, "a", "f", "")]) + &String::from_iter(fragments) + chat::DONE;
        assert_eq!(decode(Dialect::Chat, body).verdicts(), [verdict], "{values:?}");
        assert_eq!(ending_with("stop", values).verdicts(), [verdict], "{values:?}");
    }
}

#[test]
fn the_restart_reading_accepts_exactly_one_object() {
    let object = r#"{"a":1}"#;
    let restarts: [&[&str]; 8] = [
        &["{}", object],
        &[object, "{ }"],
        &[r#"{}{}{"a""#, ":1}"],
        &["{} ", "\n", object, " "],
        &[object, object, object],
        &[object, r#"{ "a": 1 }"#],
        &["{", r#"{"a"#, r#"{"a":"#, object],
        &[r#"{ "a""#, " : ", "1", object],
    ];
    restarts.into_iter().for_each(|fragments| assert_verdict(fragments, Ok(object), &[ArgumentsRestarted]));
}

#[test]
fn the_restart_reading_refuses_the_rest() {
    assert_verdict(&[r#"{"a":1}"#, r#"{"a":2}"#], Err(Ambiguous), &[]);
    assert_verdict(&[r#"{"a":"x y"}"#, r#"{"a":"xy"}"#], Err(Ambiguous), &[]);
    assert_verdict(&[r#"{"a":"\" y"}"#, r#"{"a":"\"y"}"#], Err(Ambiguous), &[]);
    assert_verdict(&[r#"{"a":1}"#, r#"{"a""#], Err(CutOff), &[]);
    assert_verdict(&["{}", "{"], Err(CutOff), &[]);
    // It must restate the whole attempt, from the start of a fragment.
    assert_verdict(&[r#"{"a":1"#, r#"{"a":2}"#], Err(Malformed), &[]);
    assert_verdict(&[r#"{"a":1{"a":1}"#], Err(Malformed), &[]);
}

#[test]
fn a_restart_is_found_at_any_offset() {
    for len in (50..70).chain(115..135).chain([400]) {
        let open = format!(r#"{{"a":"{}""#, "é".repeat(len / 2) + &"x".repeat(len % 2));
        let whole = format!("{open}}}");
        assert_verdict(&[&open[..5], &open[5..], &open, &whole], Ok(&whole), &[ArgumentsRestarted]);
    }
}

#[test]
fn fragments_that_only_look_like_restarts_are_appended() {
    assert_verdict(&[r#"{"a":"#, r#"{"a":"#, r#"{"a":1}"#, "}}"], Ok(r#"{"a":{"a":{"a":1}}}"#), &[]);
    assert_verdict(&[r#"{"a":"#, r#"{"a":1}"#], Err(CutOff), &[]);
}
