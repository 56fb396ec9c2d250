//! Finds where an object that comes in pieces ends, by counting the braces outside its strings. It checks next to
//! nothing, so it only says when a read is worth trying.

use core::{mem, ops::ControlFlow};

use super::scan::{Stretch, WIDE_BLOCK, chunk_at, skip_plain_blocks, wide_matches};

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
            at += usize::from(mem::take(&mut self.is_escaped));
            let block_end = bytes.len().min(at + WIDE_BLOCK);
            // Spaces in front change nothing, in a string or outside one.
            let block = chunk_at(bytes, at).unwrap_or_else(|| {
                padded[WIDE_BLOCK - (block_end - at)..].copy_from_slice(&bytes[at..]);
                &padded
            });
            let Stretch { stops, has_escapes, is_cut, .. } = Stretch::of(block, false);
            (at, self.is_escaped) = (block_end, is_cut);
            if stops != 0 || !self.is_in_string {
                if let ControlFlow::Break(place) = self.count(block, stops) {
                    return Some(block_end + place + 1 - WIDE_BLOCK);
                }
            } else if !has_escapes {
                at = skip_plain_blocks(bytes, at);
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
