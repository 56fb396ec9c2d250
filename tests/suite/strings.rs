//! Strings are scanned and copied by the block, so each kind of content must work at each place in one.

use proptest::{collection::vec, prelude::*, sample::select};
use toolstream::{Dialect, ErrorKind, json::validate};

use crate::{
    generated::check,
    support::{run::decode, wire::chat::DONE},
};

const PIECES: &[&[u8]] = &[
    b"a",
    b"a run of plain text that fills more than one wide block of 64 bytes, and then some",
    br#"\""#,
    br"\\",
    br"\n",
    br"\t",
    br"\/",
    br"\u003c",
    br"\u00e9",
    br"\ud83d\ude00",
    "é".as_bytes(),
    "€€€".as_bytes(),
    "😀😀😀😀😀😀😀".as_bytes(),
    // Invalid UTF-8: a stray byte, a cut character, and continuations of nothing.
    b"\xff",
    b"\xf0\x9f\x98",
    b"\x80\x80\x80\x80\x80",
];

/// The event comes often enough that a template reads it too.
fn stream(content: &[u8]) -> Vec<u8> {
    let event = [br#"data: {"choices":[{"delta":{"content":""#, content, b"\"}}]}\n\n"].concat();
    [event.repeat(4), DONE.into()].concat()
}

#[track_caller]
fn assert_reads_as_serde_json_does(content: &[u8]) {
    let expected: String = serde_json::from_str(&format!("\"{}\"", String::from_utf8_lossy(content))).unwrap();
    assert_eq!(decode(Dialect::Chat, stream(content)).turn().text(), expected.repeat(4));
}

#[test]
fn kept_text_is_read_alike_whatever_stands_around_it() {
    let valid_and_not: [&[u8]; 3] = ["é€".as_bytes(), b"\xff", b"\xe2\x82"];
    for (text, neighbour) in valid_and_not.iter().flat_map(|&text| valid_and_not.map(|neighbour| (text, neighbour))) {
        for gap in 0..70 {
            let other = [&b"x".repeat(gap)[..], &neighbour.repeat(30)].concat();
            let (id, model) = ([br#""id":""#, text, br#"","a":""#].concat(), [br#"","model":""#, text].concat());
            let run =
                decode(Dialect::Chat, [br#"data: {"choices":[{}],"#, &id[..], &other, &model, b"\"}\n\n"].concat());
            let expected = String::from_utf8_lossy(text);
            assert_eq!((run.turn().id(), run.turn().model()), (Some(&*expected), Some(&*expected)));
        }
    }
}

#[test]
fn any_mix_of_text_and_escapes_is_unescaped() {
    // A few kinds at a time, since a rare escape ends a long stretch.
    let pieces = vec(select(PIECES), 1..5).prop_flat_map(|kinds| vec(select(kinds), 0..400));
    check(200, pieces, |pieces| assert_reads_as_serde_json_does(&pieces.concat()));
}

#[test]
fn each_piece_works_at_each_place_in_long_content() {
    for piece in PIECES {
        for before in (0..140).chain(950..1030) {
            for start in [&br"\n"[..], &[b'x'; 96]] {
                assert_reads_as_serde_json_does(&[start, &b"x".repeat(before), piece, &b"y".repeat(300)].concat());
            }
        }
    }
}

#[test]
fn a_fault_is_found_at_each_place_among_escapes() {
    for fault in ["\t", "\0", r"\q", r"\u12g4", "\\\t", r"\é", "\"", r#"\\""#] {
        for escapes in (0..140).flat_map(|count| [r"\\", r"\n", r#"\""#].map(|escape| escape.repeat(count))) {
            for padding in ["", "x"] {
                let content = format!(r"{padding}{escapes}{fault}{}", r"\n".repeat(70));
                assert!(validate(&format!("\"{content}\"")).is_err(), "{content}");
                assert_eq!(decode(Dialect::Chat, stream(content.as_bytes())).error_kind(), Some(ErrorKind::Malformed));
            }
        }
    }
}

#[test]
fn a_control_character_is_found_at_each_place_in_plain_content() {
    for control in ['\0', '\x02', '\n', '\x1f'] {
        for before in 0..300 {
            let text = format!("\"{}{control}{}\"", "x".repeat(before), "y".repeat(100));
            assert_eq!(validate(&text).map_err(|fault| fault.offset()), Err(before + 1));
        }
    }
}
