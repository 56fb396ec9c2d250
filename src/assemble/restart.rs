//! The last resort for argument text that is not JSON: the server may have begun it more than once.
//!
//! That covers `{}` placeholders, cumulative fragments and arguments sent twice. A fragment that begins with the
//! whole current attempt replaces it, and a closed object ends an attempt. Exactly one object may remain.

use alloc::{string::String, vec::Vec};

use crate::{
    json::{is_space, tokenizer::Tokenizer},
    turn::BrokenReason,
};

/// Where the fragments of a text began: one bit for each byte.
#[derive(Clone, Debug, Default)]
pub(super) struct Boundaries {
    earlier: Vec<u64>,
    /// The bits that follow those of `earlier`.
    last: u64,
}

impl Boundaries {
    /// Offsets must not go down.
    #[inline(always)]
    pub(super) fn mark(&mut self, offset: usize) {
        if offset / 64 != self.earlier.len() {
            self.advance_to(offset / 64);
        }
        self.last |= 1 << (offset % 64);
    }

    #[inline(never)]
    fn advance_to(&mut self, word: usize) {
        self.earlier.push(core::mem::take(&mut self.last));
        self.earlier.resize(word, 0);
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = usize> {
        let words = self.earlier.iter().chain([&self.last]).enumerate();
        words
            .flat_map(|(place, &word)| (0..64).filter(move |bit| word >> bit & 1 == 1).map(move |bit| place * 64 + bit))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum InString {
    #[default]
    No,
    Yes,
    AfterBackslash,
}

impl InString {
    pub(super) fn after(self, c: char) -> Self {
        match (self, c) {
            (Self::No, '"') | (Self::AfterBackslash, _) => Self::Yes,
            (Self::Yes, '"') => Self::No,
            (Self::Yes, '\\') => Self::AfterBackslash,
            _ => self,
        }
    }

    /// `text` without its whitespace outside strings.
    fn compact<'a>(&'a mut self, text: &'a str) -> impl Iterator<Item = char> {
        text.chars().filter(move |&c| {
            *self = self.after(c);
            *self != Self::No || !u8::try_from(c).is_ok_and(is_space)
        })
    }
}

#[derive(Default)]
struct Attempt {
    start: usize,
    /// Comparing with this, and not with the text, bounds each comparison by the fragment's length.
    compact: String,
    place: InString,
    tokenizer: Tokenizer,
}

impl Attempt {
    fn at(start: usize) -> Self {
        Self { start, ..Self::default() }
    }

    fn is_restated_by(&self, fragment: &str) -> bool {
        let mut place = InString::No;
        let mut restated = place.compact(fragment);
        !self.compact.is_empty() && self.compact.chars().all(|c| restated.next() == Some(c))
    }
}

/// The one object that `text` holds, or `None` if it holds only `{}`.
pub(super) fn read<'a>(text: &'a str, boundaries: Option<&Boundaries>) -> Result<Option<&'a str>, BrokenReason> {
    let (mut attempt, mut found, mut at) = (Attempt::default(), None::<(&str, String)>, 0);
    let ends = boundaries.into_iter().flat_map(Boundaries::iter).take_while(|&end| end < text.len());
    for end in ends.chain([text.len()]) {
        if attempt.is_restated_by(&text[at..end]) {
            attempt = Attempt::at(at);
        }
        while at < end {
            let start = at;
            let is_closed =
                attempt.tokenizer.scan(&text.as_bytes()[..end], &mut at).map_err(|_| BrokenReason::Malformed)?;
            attempt.compact.extend(attempt.place.compact(&text[start..at]));
            if !attempt.compact.is_empty() && !attempt.compact.starts_with('{') {
                return Err(BrokenReason::Malformed);
            }
            if is_closed {
                let Attempt { start, compact, .. } = core::mem::replace(&mut attempt, Attempt::at(at));
                match &found {
                    _ if compact == "{}" => {}
                    None => found = Some((text[start..at].trim_ascii_start(), compact)),
                    Some((_, first)) if *first != compact => return Err(BrokenReason::Ambiguous),
                    Some(_) => {}
                }
            }
        }
    }
    if attempt.compact.is_empty() { Ok(found.map(|(object, _)| object)) } else { Err(BrokenReason::CutOff) }
}
