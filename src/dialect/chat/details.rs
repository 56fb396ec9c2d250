//! Joins the lists of signed reasoning that gateways stream in pieces: `reasoning_details` and `thinking_blocks`.

use alloc::{borrow::Cow, collections::BTreeMap, string::String, vec::Vec};

use crate::{
    json::node::{self, Object},
    turn::{Choice, ExtraKind},
};

const TEXT_KEYS: [&str; 3] = ["text", "summary", "thinking"];

/// One entry, from the pieces that it streamed in.
#[derive(Default)]
struct Detail<'a> {
    members: Vec<(Cow<'a, str>, &'a str)>,
    /// The key of its text, and the text.
    text: Option<(&'static str, String)>,
    id: Option<&'a str>,
    kind: Option<&'a str>,
    signature: Option<&'a str>,
}

pub(super) fn entries(choice: &Choice, lists: ExtraKind) -> impl Iterator<Item = Object<'_>> {
    let (mut details, mut latest) = (Vec::<Detail>::new(), BTreeMap::new());
    for list in choice.extras.of_kind(lists) {
        let earlier = details.len();
        for piece in node::elements(list.json) {
            let filled = |key| node::member(piece, key).filter(|value| *value != "\"\"");
            let (key, kind, id, signature) = (filled("index"), filled("type"), filled("id"), filled("signature"));
            let has_text = TEXT_KEYS.into_iter().any(|key| filled(key).is_some());
            let continues = |&place: &usize| {
                let detail = &details[place];
                let differs = |new: Option<&str>, old| new.zip(old).is_some_and(|(new, old)| new != old);
                // A server may give every entry one index.
                let is_another = kind != detail.kind
                    || differs(id, detail.id)
                    || differs(signature, detail.signature)
                    || (detail.signature.is_some() && has_text);
                place < earlier && !is_another && filled("data").is_none()
            };
            let place = latest.get(&key).copied().filter(continues).unwrap_or(details.len());
            if place == details.len() {
                details.push(Detail { kind, ..Detail::default() });
                latest.insert(key, place);
            }
            details[place].id = details[place].id.or(id);
            details[place].signature = details[place].signature.or(signature);
            details[place].add(piece);
        }
    }
    details.into_iter().map(|detail| match detail.text {
        Some((key, text)) => Object::merged(detail.members).with(key, text),
        None => Object::merged(detail.members),
    })
}

impl<'a> Detail<'a> {
    fn add(&mut self, piece: &'a str) {
        let (is_first, is_signed) = (self.members.is_empty(), self.signature.is_some());
        for (key, value) in node::members(piece) {
            match (TEXT_KEYS.into_iter().find(|text_key| *text_key == key), node::text(value)) {
                // The whole thought may come again with its signature, as from some versions of LiteLLM.
                (Some(_), Some(text)) if is_signed && self.text.as_ref().is_some_and(|(_, all)| *all == text) => {}
                (Some(key), Some(text)) => self.text.get_or_insert((key, String::new())).1 += &text,
                _ if is_first || !matches!(value, "null" | "\"\"") => self.members.push((key, value)),
                _ => {}
            }
        }
    }
}
