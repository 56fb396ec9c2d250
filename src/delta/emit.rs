//! How a dialect turns what it reads into deltas, and the members that several dialects read alike.

use super::{
    Closing, Delta, Ending, Head, Identity, Index, Novelty, Reader, Shape, SlotId, Word, Words, is_filled, members,
};
use crate::{
    json::{scan::chunk_at, text::unescape},
    turn::{Count, ExtraKind, FinishReason, Lane},
};

impl Reader<'_> {
    #[inline(always)]
    pub(crate) fn push(&mut self, delta: Delta) {
        self.script.add_delta(delta);
    }

    /// Pushes the delta that `make` makes of `slot`, if there is one.
    #[inline(always)]
    pub(crate) fn push_with(&mut self, slot: Option<SlotId>, make: impl FnOnce(SlotId) -> Delta) {
        if let Some(slot) = slot {
            self.push(make(slot));
        }
    }

    /// The place of the next delta. Keys come in any order, so a delta may have to go before those of its members.
    #[inline(always)]
    pub(crate) fn mark(&self) -> usize {
        self.script.deltas.len()
    }

    /// It moves the deltas since `mark`, so call it once the object is read: a key may come any number of times.
    #[inline(always)]
    pub(crate) fn insert(&mut self, mark: usize, delta: Delta) {
        self.push(delta);
        let since = self.since(mark);
        if since.len() > 1 {
            since.copy_within(..since.len() - 1, 1);
            since[0] = delta;
        }
    }

    /// The deltas since `mark`.
    #[inline]
    pub(crate) fn since(&mut self, mark: usize) -> &mut [Delta] {
        self.script.deltas.get_mut(mark..).unwrap_or_default()
    }

    /// Takes back the deltas since `mark` that `is_wanted` refuses. It also gets their places.
    #[inline]
    pub(crate) fn retain(&mut self, mark: usize, is_wanted: impl Fn(usize, &Delta) -> bool) {
        let deltas = &mut self.script.deltas;
        let mut len = mark;
        for place in mark..deltas.len() {
            if is_wanted(place, &deltas[place]) {
                deltas[len] = deltas[place];
                len += 1;
            }
        }
        deltas.truncate(len);
    }

    #[inline]
    pub(crate) fn recognise(&mut self) {
        self.script.is_recognised = true;
    }

    /// An error outranks any other ending, and the first description of it stays.
    pub(crate) fn end(&mut self, ending: Ending) {
        match (self.script.ending, ending) {
            (Ending::Error(None), Ending::Error(_)) => self.script.ending = ending,
            (Ending::Error(_), _) => {}
            _ => self.script.ending = ending,
        }
    }

    /// The value of an `error` member. Servers that always send one leave it `null`, `false` or `""`.
    pub(crate) fn error_value(&mut self) -> Option<SlotId> {
        if self.skip_null() {
            return None;
        }
        let start = self.pass_from();
        let is_error = !matches!(self.bytes_since(start), b"null" | b"false" | b"\"\"");
        is_error.then(|| self.value_since(start))
    }

    /// Reads an `error` member, which fails the stream.
    #[inline(never)]
    pub(crate) fn error(&mut self) {
        if let Some(error) = self.error_value() {
            self.end(Ending::Error(Some(error)));
        }
    }

    #[inline]
    pub(crate) fn identity(&mut self, id: Option<SlotId>, model: Option<SlotId>, timestamp: Option<SlotId>) {
        let old = self.script.identity;
        self.script.identity =
            Identity { id: id.or(old.id), model: model.or(old.model), timestamp: timestamp.or(old.timestamp) };
    }

    /// A finish reason, looked up in the dialect's `words`.
    #[inline]
    pub(crate) fn finish_word(&mut self, words: Words) -> Option<Word> {
        let id = self.text()?;
        let slot = self.script.slots.get_mut(id.place())?;
        let (written, find) =
            (&self.cursor.bytes[slot.range()], |word: &[u8]| words.iter().find(|(known, _)| known.as_bytes() == word));
        let word = match find(written).or_else(|| find(unescape(written).as_bytes())) {
            Some((word, reason)) => Some(Word::Known(word, *reason)),
            // DashScope quotes it.
            None if written == b"null" => None,
            None => Some(Word::Unknown(id, FinishReason::Other)),
        };
        // The word was decided on, so it must stay as it is.
        (slot.shape, slot.is_hole) = (Shape::Span, matches!(word, Some(Word::Unknown(..))));
        word
    }

    /// Reads a finish reason.
    #[inline(always)]
    pub(crate) fn finish(&mut self, words: Words) -> Option<Word> {
        if self.skip_null() { None } else { self.any_finish(words) }
    }

    #[inline(never)]
    fn any_finish(&mut self, words: Words) -> Option<Word> {
        let word = self.finish_word(words)?;
        self.push(Delta::Finish(word));
        self.expect_no_repeat();
        Some(word)
    }

    /// As `finish`, for a dialect in which some words fail the stream.
    #[inline(always)]
    pub(crate) fn finish_or_fail(&mut self, words: Words, failures: &[&str]) {
        if self.finish(words).is_some_and(|word| failures.iter().any(|failure| word.is(failure))) {
            self.end(Ending::Error(None));
        }
    }

    /// The finish reason among the deltas since `mark`.
    #[inline]
    pub(crate) fn finish_since(&mut self, mark: usize) -> Option<Word> {
        self.since(mark).iter().rev().find_map(|delta| if let Delta::Finish(word) = *delta { Some(word) } else { None })
    }

    /// Says that the last block since `mark` is cut off, if it is a call. A server that sends arguments as an object
    /// closes that wherever the model was interrupted.
    #[cold]
    pub(crate) fn cut_last_call(&mut self, mark: usize) {
        let Some(last) = self.since(mark).iter().rposition(|delta| matches!(delta, Delta::Open { .. })) else { return };
        if let Delta::Open { lane: lane @ Lane::Call, .. } = self.since(mark)[last] {
            self.retain(mark + last, |_, delta| !matches!(delta, Delta::Close { .. }));
            self.push(Delta::Close { lane, index: Index::Same, closing: Closing::Cut });
        }
    }

    /// A choice's index. Zero, which needs no delta, must stay as it is.
    #[inline]
    pub(crate) fn choice_index(&mut self) -> Option<Index> {
        self.cursor.peek();
        if let Some([b'0', b',' | b'}']) = chunk_at(self.cursor.bytes, self.cursor.at) {
            self.cursor.at += 1;
            return Some(Index::Fixed(0));
        }
        self.integer().map(Index::Wire)
    }

    /// Makes the deltas since `mark` those of the choice at `index`.
    #[inline]
    pub(crate) fn set_choice(&mut self, mark: usize, index: Index) {
        if index != Index::Fixed(0) && self.mark() > mark {
            self.insert(mark, Delta::Choice(index));
            self.push(Delta::Choice(Index::Fixed(0)));
        }
    }

    /// Gives `index` to the deltas since `mark` that were pushed with `Index::Same`, before it was known.
    #[inline(always)]
    pub(crate) fn set_index(&mut self, mark: usize, index: Index) {
        let pending = self.since(mark).iter_mut().filter_map(Delta::index_mut).filter(|old| **old == Index::Same);
        pending.for_each(|old| *old = index);
    }

    /// Gives `index` to the `Open` at `mark`. The deltas after it follow it by `Index::Same`.
    pub(crate) fn set_opened_index(&mut self, mark: usize, index: Index) {
        if let Some(Delta::Open { index: unknown, .. }) = self.since(mark).first_mut() {
            *unknown = index;
        }
    }

    /// Reads the input that a tool block holds from its start. `{}` there is a placeholder.
    #[inline(never)]
    pub(crate) fn whole_input(&mut self) {
        let text = self.filled_arguments();
        self.push_with(text, |text| Delta::Append { lane: Lane::Call, index: Index::Same, text });
    }

    /// Reads `{"id": …, "function": {"name": …, "arguments": …}}`.
    #[inline]
    pub(crate) fn function_call(&mut self) -> (Head, Option<SlotId>) {
        let (r, mut head, mut arguments) = (self, Head::default(), None);
        members!(r, {
            "id" => head.id = r.text(),
            "function" => members!(r, { "name" => head.name = r.text(), "arguments" => arguments = r.arguments(), }),
        });
        (head, arguments)
    }

    /// Puts a call's entry at `mark`. One that has only arguments is a plain fragment.
    #[inline]
    pub(crate) fn push_entry(
        &mut self,
        mark: usize,
        index: Option<Index>,
        head: Head,
        arguments: Option<SlotId>,
        is_listed: bool,
    ) {
        let has_only_arguments = head.id.is_none() && head.name.is_none() && self.mark() == mark;
        match (has_only_arguments, index, arguments) {
            (true, _, None) => {}
            (true, Some(index), Some(text)) => self.push(Delta::Append { lane: Lane::Call, index, text }),
            _ => self.insert(mark, Delta::Entry { index: index.unwrap_or(Index::Latest), head, arguments, is_listed }),
        }
    }

    /// Reads a string into the text of a part.
    #[inline(always)]
    pub(crate) fn append(&mut self, lane: Lane, index: Index) {
        let text = self.text();
        self.push_with(text, |text| Delta::Append { lane, index, text });
    }

    /// Keeps the current member on the part at `Index::Same`, unless it is null or empty.
    #[inline(never)]
    pub(crate) fn keep(&mut self, lane: Lane) {
        let json = self.member();
        self.push_with(json, |json| Delta::Keep { lane, index: Index::Same, json });
    }

    /// Keeps the object that was just read on the part at `Index::Same`.
    #[inline(never)]
    pub(crate) fn keep_since(&mut self, start: usize, lane: Lane) {
        if self.cursor.bytes.get(start) == Some(&b'{') {
            let json = self.value_since(start);
            self.push(Delta::Keep { lane, index: Index::Same, json });
        }
    }

    /// Reads one citation, or a list of them, on the text at `about`.
    #[inline(never)]
    pub(crate) fn citations(&mut self, about: Option<Index>) {
        let kind = ExtraKind::Citations;
        self.each(|r, _| {
            let json = r.raw();
            r.push_with(json, |json| Delta::Extra { kind, about, json, novelty: Novelty::New });
        })
    }

    #[inline(never)]
    pub(crate) fn count(&mut self, count: Count) {
        // Where usage comes with every event, these grow.
        let slot = self.integer_that(matches!(count, Count::Output | Count::Reasoning | Count::Total));
        self.push_with(slot, |slot| Delta::Count(count, slot));
    }

    /// Reads a usage object, whose counts `read` finds, and keeps it.
    #[inline]
    pub(crate) fn usage(&mut self, is_partial: bool, read: impl FnOnce(&mut Self)) {
        if self.skip_null() {
            return;
        }
        let start = self.value_start();
        read(self);
        if let object @ [b'{', ..] = self.bytes_since(start)
            && is_filled(object)
        {
            let json = self.value_since(start);
            self.push(Delta::Usage { json, is_partial });
        }
    }

    #[inline(always)]
    pub(crate) fn extra(&mut self, kind: ExtraKind) {
        let json = self.raw();
        self.push_with(json, |json| Delta::extra(kind, json));
    }

    /// An extra that servers repeat in every payload.
    #[inline(never)]
    pub(crate) fn cumulative_extra(&mut self, kind: ExtraKind) {
        let json = self.repeated_raw();
        self.push_with(json, |json| Delta::Extra { kind, about: None, json, novelty: Novelty::Cumulative });
    }
}
