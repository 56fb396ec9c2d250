//! Reads a tool-call entry.

use crate::{
    delta::{Delta, Head, Index, Reader, SlotId, members, words},
    turn::{CallKind, Lane},
};

/// In a whole message, its `position` tells it from the others, whatever its index says.
#[inline(never)]
pub(super) fn entry(r: &mut Reader, position: Option<i32>) {
    let (mark, mut index, mut head, mut arguments) = (r.mark(), None, Head::default(), None);
    members!(r, {
        "index" => index = r.integer().map(Index::Wire),
        "id" => head.id = r.text(),
        "function" => arguments = function(r, &mut head).or(arguments),
        "custom" => {
            let (mut name, mut input) = (None, None);
            members!(r, { "name" => name = r.text(), "input" => input = r.text(), });
            if name.or(input).is_some() {
                (head.kind, head.name, arguments) = (CallKind::FreeText, name.or(head.name), input.or(arguments));
            }
        },
        "type" => {
            let start = r.member_start;
            words!(r.word(), { "function" | "custom" | "" => {}, _ => keep_member(r, start), })
        },
        _ => r.keep(Lane::Call),
    });
    r.push_entry(mark, position.map(Index::Fixed).or(index), head, arguments, position.is_some());
}

/// Returns the arguments.
#[inline]
pub(super) fn function(r: &mut Reader, head: &mut Head) -> Option<SlotId> {
    let (start, mut arguments, mut has_more) = (r.member_start, None, false);
    members!(r, {
        "name" => head.name = r.text().or(head.name),
        "arguments" => arguments = r.arguments(),
        _ => has_more |= r.raw().is_some(),
    });
    if has_more {
        keep_member(r, start);
    }
    arguments
}

#[inline(never)]
fn keep_member(r: &mut Reader, start: usize) {
    let json = r.member_since(start);
    r.push(Delta::Keep { lane: Lane::Call, index: Index::Same, json });
}
