//! The JSON cursor, the resumable parser and the partial value.

use std::{env, fs};

use proptest::{collection::vec, prelude::any};
use serde_json::{Value, json};
use toolstream::json::{Error, ErrorKind, Event, Parser, PartialValue, Path, Step, validate};

use crate::generated::{check, json_object, pieces};

fn chars(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(|_| true)
}

/// Each event after its path, with the pieces of a string joined.
fn events<'a>(fragments: impl IntoIterator<Item = &'a str>) -> Result<Vec<String>, Error> {
    let (mut parser, mut lines, mut string) = (Parser::new(), Vec::new(), String::new());
    let mut record = |path: &Path, event: Event<'_>| match event {
        Event::StringPiece("") => panic!("an empty piece"),
        Event::StringPiece(piece) => string += piece,
        Event::StringEnd => lines.push(format!("{path} `{}`", std::mem::take(&mut string))),
        _ => lines.push(format!("{path} {event:?}")),
    };
    fragments.into_iter().try_for_each(|fragment| parser.feed(fragment, &mut record))?;
    parser.finish(&mut record)?;
    Ok(lines)
}

#[test]
fn events_and_paths_are_the_same_at_every_split() {
    let text = r#" {"a/\u007e":[-1.5e3,true,{"":null},[]],"s":"é\n\ud83d\ude00\ud83d!"} "#;
    let expected = [
        " ObjectStart",
        "/a~1~0 ArrayStart",
        "/a~1~0/0 Number(\"-1.5e3\")",
        "/a~1~0/1 Bool(true)",
        "/a~1~0/2 ObjectStart",
        "/a~1~0/2/ Null",
        "/a~1~0/2 ObjectEnd",
        "/a~1~0/3 ArrayStart",
        "/a~1~0/3 ArrayEnd",
        "/a~1~0 ArrayEnd",
        "/s StringStart",
        "/s `é\n😀\u{fffd}!`",
        " ObjectEnd",
    ];
    assert_eq!(events(chars(text)).unwrap(), expected);
    for (at, _) in text.char_indices() {
        assert_eq!(events([&text[..at], &text[at..]]).unwrap(), expected, "at {at}");
    }
    assert_eq!(events(["1", "2"]).unwrap(), [" Number(\"12\")"]);
}

#[test]
fn a_piece_of_a_string_comes_at_once_with_its_path() {
    let mut seen = Vec::new();
    let fed = Parser::new().feed(r#"{"a":[0,"x"#, |path, event| {
        if let Event::StringPiece(piece) = event {
            seen.push((path.steps().eq([Step::Key("a"), Step::Index(1)]), path.is("a"), piece.to_owned()));
        }
    });
    assert_eq!((fed, seen), (Ok(()), vec![(true, false, "x".into())]));
}

#[test]
fn the_cursor_and_the_parser_find_the_same_fault() {
    let too_deep = "[".repeat(128);
    let faults = [
        ("", ErrorKind::UnexpectedEnd, 0),
        ("[1,", ErrorKind::UnexpectedEnd, 3),
        ("\"a", ErrorKind::UnexpectedEnd, 2),
        ("[1,]", ErrorKind::UnexpectedCharacter, 3),
        ("[1}", ErrorKind::UnexpectedCharacter, 2),
        ("{} {}", ErrorKind::UnexpectedCharacter, 3),
        ("[01]", ErrorKind::UnexpectedCharacter, 2),
        ("\"a\nb\"", ErrorKind::ControlCharacter, 2),
        (r#""\q""#, ErrorKind::InvalidEscape, 2),
        (&too_deep, ErrorKind::TooDeep, 127),
    ];
    for (text, kind, offset) in faults {
        for outcome in [validate(text), events([text]).map(drop), events(chars(text)).map(drop)] {
            assert_eq!(outcome.map_err(|error| (error.kind(), error.offset())), Err((kind, offset)), "{text}");
        }
    }
}

#[test]
fn a_list_of_whole_numbers_is_checked_as_serde_json_does() {
    const SYMBOLS: [char; 6] = ['0', '7', ',', ']', ' ', '.'];
    for mix in 0..SYMBOLS.len().pow(4) {
        let symbols: String = (0..4).map(|place| SYMBOLS[mix / SYMBOLS.len().pow(place) % SYMBOLS.len()]).collect();
        for before in 0..36 {
            let text = format!("[{}{symbols}]{:40}", &"12,".repeat(12)[..before], "");
            assert_eq!(validate(&text).is_ok(), serde_json::from_str::<Value>(&text).is_ok(), "{text}");
        }
    }
}

#[test]
fn indentation_of_any_width_may_stand_between_tokens() {
    let tokens = ["{", r#""a""#, ":", "[", "1", ",", "{", "}", "]", ",", r#""b""#, ":", "null", "}"];
    for width in 0..40 {
        let gap = format!("\r\n{}\t", " ".repeat(width));
        for gap in [&gap[..], &gap[1..gap.len() - 1], &gap[2..]] {
            assert_eq!(validate(&tokens.join(gap)), Ok(()), "{gap:?}");
            let cut = tokens[..tokens.len() - 1].join(gap) + gap;
            assert_eq!(validate(&cut).unwrap_err().kind(), ErrorKind::UnexpectedEnd, "{gap:?}");
        }
    }
}

#[test]
fn a_partial_value_shows_a_number_only_when_it_is_whole() {
    let steps = [
        (" ", None),
        (r#"{"n":1"#, Some(json!({}))),
        (r#"2,"l":[tr"#, Some(json!({"n": 12, "l": []}))),
        (r#"ue,"a\ud83d"#, Some(json!({"n": 12, "l": [true, "a"]}))),
        (r#"\ude00"]"#, Some(json!({"n": 12, "l": [true, "a😀"]}))),
    ];
    let mut partial = PartialValue::new();
    for (fragment, value) in steps {
        partial.feed(fragment).unwrap();
        assert_eq!((partial.value(), partial.is_whole()), (value.as_ref(), false));
    }
    assert_eq!(partial.clone().finish().unwrap_err().kind(), ErrorKind::UnexpectedEnd);
    partial.feed("}").unwrap();
    assert!(partial.is_whole());
}

#[test]
fn a_partial_value_stops_at_a_fault_and_keeps_what_it_showed() {
    let long_key = |len| format!(r#""{}":2}}"#, "k".repeat(len));
    let faults = [
        ("?", ErrorKind::UnexpectedCharacter),
        (r#""a":2}"#, ErrorKind::DuplicateKey),
        (&long_key(4097), ErrorKind::KeyTooLong),
    ];
    let mut start = PartialValue::new();
    start.feed(r#"{"a":1,"#).unwrap();
    for (rest, kind) in faults {
        let mut partial = start.clone();
        let error = partial.feed(rest).unwrap_err();
        assert_eq!((error.kind(), partial.feed("}")), (kind, Err(error)));
        assert_eq!((partial.value(), partial.is_whole()), (Some(&json!({"a": 1})), false));
    }
    assert_eq!(start.feed(&long_key(4096)), Ok(()));
}

#[test]
fn a_long_fragment_gives_the_value_that_short_ones_do() {
    let text = format!(r#"{{"a":["{0}","",{{"k\n":"{0}\ud83d"}}],"b":"x\ny\q"}}"#, r"line\n\ud83d\ude00".repeat(9));
    let (mut slow, mut last) = (PartialValue::new(), Ok(()));
    for at in 0..text.len() {
        last = slow.feed(&text[at..=at]);
        let mut quick = PartialValue::new();
        assert_eq!((quick.feed(&text[..=at]), quick.value()), (last, slow.value()), "at {at}");
    }
    assert_eq!((last.unwrap_err().kind(), &slow.value().unwrap()["b"]), (ErrorKind::InvalidEscape, &json!("x\ny")));
}

#[test]
fn a_partial_values_fault_is_at_the_same_place_at_every_split() {
    let text = r#"{"":{},"":0}"#;
    for (first, second) in (0..text.len()).map(|at| text.split_at(at)) {
        let mut partial = PartialValue::new();
        _ = partial.feed(first);
        assert_eq!(partial.feed(second).unwrap_err().offset(), 10, "{first} {second}");
    }
}

fn grows_into(early: &Value, late: &Value) -> bool {
    match (early, late) {
        (Value::String(early), Value::String(late)) => late.starts_with(early),
        (Value::Array(early), Value::Array(late)) => {
            early.len() <= late.len() && early.iter().zip(late).all(|(early, late)| grows_into(early, late))
        }
        (Value::Object(early), Value::Object(late)) => {
            early.iter().all(|(key, early)| late.get(key).is_some_and(|late| grows_into(early, late)))
        }
        _ => early == late,
    }
}

#[test]
fn a_partial_value_only_grows_into_what_serde_json_reads() {
    check(128, (json_object(), vec(any::<proptest::sample::Index>(), 0..40)), |(value, cuts)| {
        let text = format!("{value:#}").replace('😀', r"\ud83d\ude00");
        let (mut partial, mut before) = (PartialValue::new(), json!({}));
        for piece in pieces(&text, &cuts) {
            partial.feed(piece).unwrap();
            let now = partial.value().cloned().unwrap_or(json!({}));
            assert!(grows_into(&before, &now), "{before} became {now}");
            before = now;
        }
        assert_eq!(partial.finish().unwrap(), serde_json::from_str::<Value>(&text).unwrap());
    });
}

#[test]
#[ignore = "needs JSON_SUITE to name the test_parsing folder of JSONTestSuite"]
fn json_test_suite() {
    let folder = env::var_os("JSON_SUITE").expect("set JSON_SUITE to the test_parsing folder of JSONTestSuite");
    let (mut accepted, mut rejected) = (0, 0);
    for file in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = file.file_name().into_string().unwrap();
        // Both take text, so invalid UTF-8 reaches them as the decoder passes it on.
        let text = &*String::from_utf8_lossy(&fs::read(file.path()).unwrap()).into_owned();
        let verdicts = [validate(text).is_ok(), events([text]).is_ok(), events(chars(text)).is_ok()];
        // An `i_` file may go either way, as long as all three agree.
        let is_json = name.starts_with("y_") || (name.starts_with("i_") && verdicts[0]);
        assert_eq!(verdicts, [is_json; 3], "{name}");
        accepted += usize::from(name.starts_with("y_"));
        rejected += usize::from(name.starts_with("n_"));
    }
    assert!(accepted > 0 && rejected > 0, "the folder holds no y_ or no n_ files");
}
