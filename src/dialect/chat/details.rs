//! Joins the lists of signed reasoning that gateways stream in pieces: `reasoning_details` and `thinking_blocks`.

use alloc::{borrow::Cow, collections::BTreeMap, string::String, vec::Vec};

use crate::{
    json::node::{self, Object},
    turn::{Choice, ExtraKind},
};

const TEXT_KEYS: [&str; 3] = ["text", "summary", "thinking"];

type Member<'a> = (Cow<'a, str>, &'a str);

/// What tells one entry from another.
#[derive(Clone, Copy, Default)]
struct Marks<'a> {
    index: Option<&'a str>,
    kind: Option<&'a str>,
    id: Option<&'a str>,
    signature: Option<&'a str>,
    data: Option<&'a str>,
}

/// One entry, from the pieces that it streamed in.
#[derive(Default)]
struct Detail<'a> {
    members: Vec<Member<'a>>,
    /// The key of its text, and the text.
    text: Option<(&'static str, String)>,
    marks: Marks<'a>,
}

pub(super) fn entries(choice: &Choice, lists: ExtraKind) -> impl Iterator<Item = Object<'_>> {
    let (mut details, mut latest) = (Vec::<Detail>::new(), BTreeMap::new());
    let mut members = Vec::new();
    for list in choice.extras.of_kind(lists) {
        let earlier = details.len();
        for (position, piece) in node::elements(list.json).enumerate() {
            members.extend(node::members(piece));
            let last = |key| members.iter().rfind(|(name, value)| name == key && *value != "null");
            let filled = |key| last(key).map(|&(_, value)| value).filter(|value| *value != "\"\"");
            let marks = Marks {
                index: filled("index"),
                kind: filled("type"),
                id: filled("id"),
                signature: filled("signature"),
                data: filled("data"),
            };
            let text = TEXT_KEYS.into_iter().find_map(filled);
            let is_restated = list.is_whole && position < earlier && details[position].is_stated_by(marks, text);
            let goes_on = |&place: &usize| place < earlier && details[place].goes_on_with(marks, text);
            let known = if is_restated { Some(position) } else { latest.get(&marks.index).copied().filter(goes_on) };
            let detail = match known {
                Some(place) => &mut details[place],
                None => {
                    latest.insert(marks.index, details.len());
                    details.push_mut(Detail { marks, ..Detail::default() })
                }
            };
            detail.text.take_if(|_| is_restated && text.is_some());
            detail.add(members.drain(..), marks);
        }
    }
    details.into_iter().map(|detail| match detail.text {
        Some((key, text)) => Object::merged(detail.members).with(key, text),
        None => Object::merged(detail.members),
    })
}

impl<'a> Detail<'a> {
    /// The index alone does not tell, since a server may give every entry the same.
    fn agrees_with(&self, Marks { index, kind, id, signature, .. }: Marks<'_>) -> bool {
        let agree = |new: Option<&str>, old| new.zip(old).is_none_or(|(new, old)| new == old);
        kind == self.marks.kind
            && agree(index, self.marks.index)
            && agree(id, self.marks.id)
            && agree(signature, self.marks.signature)
    }

    fn goes_on_with(&self, marks: Marks<'_>, text: Option<&str>) -> bool {
        self.agrees_with(marks) && marks.data.is_none() && (self.marks.signature.is_none() || text.is_none())
    }

    fn is_stated_by(&self, marks: Marks<'_>, text: Option<&str>) -> bool {
        let holds_all =
            text.and_then(node::text).zip(self.text.as_ref()).is_none_or(|(new, (_, all))| new.starts_with(&**all));
        self.agrees_with(marks) && marks.data == self.marks.data && holds_all
    }

    fn add(&mut self, piece: impl Iterator<Item = Member<'a>>, Marks { id, signature, .. }: Marks<'a>) {
        (self.marks.id, self.marks.signature) = (self.marks.id.or(id), self.marks.signature.or(signature));
        let (is_first, is_signed) = (self.members.is_empty(), self.marks.signature.is_some());
        for (key, value) in piece {
            match TEXT_KEYS.into_iter().find(|known| *known == key).and_then(|key| Some((key, node::text(value)?))) {
                // The whole thought may come again with its signature, as from some versions of LiteLLM.
                Some((_, text)) if is_signed && self.text.as_ref().is_some_and(|(_, all)| *all == text) => {}
                Some((key, text)) => self.text.get_or_insert((key, String::new())).1 += &text,
                None if is_first || !matches!(value, "null" | "\"\"") => self.members.push((key, value)),
                None => {}
            }
        }
    }
}
