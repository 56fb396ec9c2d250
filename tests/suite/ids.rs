//! Every call gets an id that it can be answered by.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use toolstream::{Decoder, Dialect};

use crate::support::{
    run::decode_with,
    trace::is_made_id,
    wire::chat::{self, entry},
};

fn ids(seed: u64, chunks: impl IntoIterator<Item = Value>) -> Vec<String> {
    let run = decode_with(|| Decoder::new(Dialect::Chat).with_seed(seed), chat::stream(chunks));
    run.turn().tool_calls().map(|call| call.unwrap().id().into()).collect()
}

#[test]
fn identical_calls_get_distinct_ids_of_nine_letters_and_digits() {
    let ids = ids(0, (0..200).map(|index| entry(index, "", "f", "{}")));
    assert!(ids.iter().all(|id| is_made_id(id)), "{ids:?}");
    assert_eq!(BTreeSet::from_iter(&ids).len(), 200);
    for place in 0..9 {
        assert!(BTreeSet::from_iter(ids.iter().map(|id| id.as_bytes()[place])).len() > 40, "place {place} is weak");
    }
}

#[test]
fn a_made_id_depends_on_all_that_tells_one_response_from_another() {
    let id = |seed, response: &str, created: u32, name, arguments| {
        ids(seed, [json!({"id": response, "created": created, "choices": []}), entry(0, "", name, arguments)]).remove(0)
    };
    let base = id(0, "response-0001", 1, "f", "{}");
    assert_eq!(base, id(0, "response-0001", 1, "f", "{}"));
    let varied = [
        base,
        id(1, "response-0001", 1, "f", "{}"),
        id(0, "response-0002", 1, "f", "{}"),
        id(0, "response-1001", 1, "f", "{}"),
        id(0, "Response-0001", 1, "f", "{}"),
        id(0, "response-0001", 2, "f", "{}"),
        id(0, "response-0001", 1, "g", "{}"),
        id(0, "response-0001", 1, "f", r#"{"x":1}"#),
    ];
    assert_eq!(BTreeSet::from_iter(&varied).len(), varied.len(), "{varied:?}");
}

#[test]
fn the_first_call_with_an_id_keeps_it() {
    let ids = ids(0, ["a", "b", "c", "d", "e", "a", "a"].into_iter().zip(0..).map(|(id, at)| entry(at, id, "f", "")));
    assert_eq!(ids[..5], ["a", "b", "c", "d", "e"]);
    assert!(is_made_id(&ids[5]) && is_made_id(&ids[6]), "{ids:?}");
}

#[test]
fn a_late_duplicate_leaves_the_id_that_the_start_showed() {
    let chunks = [entry(0, "a", "f", ""), entry(1, "", "g", "")];
    assert_eq!(ids(0, [&chunks[..], &[entry(1, "a", "", "")]].concat()), ids(0, chunks));
}

#[test]
fn a_made_id_never_collides_with_one_that_the_server_sends() {
    let second_made = ids(0, [entry(0, "a", "f", ""), entry(1, "", "f", "")]).remove(1);
    let taken_before = ids(0, [entry(0, &second_made, "f", ""), entry(1, "", "f", "")]);
    assert!(taken_before[0] == second_made && taken_before[1] != second_made && is_made_id(&taken_before[1]));

    let taken_after = ids(0, [entry(0, "a", "f", ""), entry(1, "", "f", ""), entry(2, &second_made, "f", "")]);
    assert!(taken_after[1] == second_made && taken_after[2] != second_made);
}
