//! Finds where an object that comes in pieces ends, by counting the braces outside its strings. It checks next to
//! nothing, so it only says when a read is worth trying.

use core::ops::ControlFlow;

use super::scan::{Stretch, WIDE_BLOCK, chunk_at, skip_prose_blocks, wide_matches};

#[derive(Debug, Default)]
pub(crate) struct Braces {
    depth: usize,
    is_in_string: bool,
    /// Whether the next byte follows an escape's backslash.
    is_escaped: bool,
}

impl Braces {
    /// Takes the next piece of a text that starts with `{`. Returns the place after the brace that closes that, or
    /// after a control character in a string, which shows that the quotes no longer pair up.
    pub(crate) fn find_end(&mut self, bytes: &[u8]) -> Option<usize> {
        let (mut at, mut padded) = (0, [b' '; WIDE_BLOCK]);
        while at < bytes.len() {
            let (start, len) = (at, WIDE_BLOCK.min(bytes.len() - at));
            let block = chunk_at(bytes, at).unwrap_or_else(|| {
                padded[..len].copy_from_slice(&bytes[at..]);
                &padded
            });
            let Stretch { stops, rare_escapes, is_prose, is_cut } = Stretch::of(block, self.is_escaped);
            // In a short block, an escape that is cut takes the first space of the padding.
            (at, self.is_escaped) = (at + len, is_cut || rare_escapes >> (len - 1) > 1);
            if stops != 0 || !self.is_in_string {
                if let ControlFlow::Break(place) = self.count(block, stops) {
                    return Some(start + place + 1);
                }
            } else if is_prose {
                (at, self.is_escaped) = skip_prose_blocks(bytes, at);
            }
        }
        None
    }

    #[inline(always)]
    fn count(&mut self, block: &[u8; WIDE_BLOCK], stops: u64) -> ControlFlow<usize> {
        let quotes = stops & wide_matches(block, b'"');
        // Each quote flips its own bit and all the later ones.
        let flips = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |bits, shift| bits ^ bits << shift);
        let in_strings = if self.is_in_string { !flips } else { flips };
        self.is_in_string = in_strings >> 63 == 1;
        let braces = wide_matches(block, b'{') | wide_matches(block, b'}');
        let mut marks = (braces & !in_strings) | (stops & !quotes & in_strings);
        while marks != 0 {
            let place = marks.trailing_zeros() as usize;
            self.depth = match block[place] {
                b'{' => self.depth + 1,
                b'}' if self.depth > 1 => self.depth - 1,
                _ => return ControlFlow::Break(place),
            };
            marks &= marks - 1;
        }
        ControlFlow::Continue(())
    }
}
