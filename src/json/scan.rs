//! Searches that look at 16 bytes at a time, with the vector instructions that every target has by default.
//!
//! A *special* is a byte that ends a plain run in a string: a quote, a backslash or a control character.

use core::num::NonZeroU16;

use wide::u8x16;

pub(crate) const BLOCK: usize = 16;
pub(super) const WIDE_BLOCK: usize = 64;

/// The 16 bytes from a place, or as many as there are. Near the end it loads the last 16 and shifts its answers,
/// since a branch there would be hard to predict.
#[derive(Clone, Copy)]
struct Window {
    block: u8x16,
    shift: u32,
}

impl Window {
    /// `None` if the whole input is shorter than a block. `at` is at most its length.
    #[inline(always)]
    fn new(bytes: &[u8], at: usize) -> Option<Self> {
        let start = at.min(bytes.len().checked_sub(BLOCK)?);
        Some(Self { block: u8x16::new(*bytes[start..].first_chunk()?), shift: (at - start) as u32 })
    }

    /// One bit for each of the `lanes` that is set.
    #[inline(always)]
    fn bits(self, lanes: u8x16) -> u32 {
        (lanes.move_mask() as u32).wrapping_shr(self.shift)
    }

    /// How many bytes come before the first of the `lanes`, or before the window's end.
    #[inline(always)]
    fn count_until(self, lanes: u8x16) -> usize {
        (lanes.move_mask() as u32 | 1 << BLOCK).wrapping_shr(self.shift).trailing_zeros() as usize
    }

    #[inline(always)]
    fn equal(self, byte: u8) -> u8x16 {
        self.block.cmp_eq(u8x16::splat(byte))
    }
}

/// Flipping one bit moves the quote next to the control characters, so that one comparison finds both.
#[inline(always)]
fn flipped(block: u8x16) -> u8x16 {
    block ^ u8x16::splat(0x02)
}

#[inline(always)]
fn quotes_and_controls(flipped: u8x16) -> u8x16 {
    flipped.min(u8x16::splat(0x20)).cmp_eq(flipped)
}

#[inline(always)]
fn specials(block: u8x16) -> u8x16 {
    quotes_and_controls(flipped(block)) | block.cmp_eq(u8x16::splat(b'\\'))
}

/// For a block that is known to be there.
#[inline(always)]
fn load(bytes: &[u8], at: usize) -> u8x16 {
    u8x16::new(bytes[at..].first_chunk().copied().unwrap_or_default())
}

#[inline(always)]
fn quarters(block: &[u8; WIDE_BLOCK]) -> [u8x16; 4] {
    [load(block, 0), load(block, BLOCK), load(block, 2 * BLOCK), load(block, 3 * BLOCK)]
}

/// One bit for each special.
#[inline(always)]
pub(super) fn wide_specials(block: &[u8; WIDE_BLOCK]) -> u64 {
    quarters(block).iter().rev().fold(0, |mask, &block| mask << BLOCK | u64::from(specials(block).move_mask() as u16))
}

/// Advances by wide blocks to one that has a special, or nearly to the end.
#[inline(always)]
pub(super) fn skip_plain_blocks(mut rest: &[u8]) -> &[u8] {
    let is_plain = |block| {
        let ([a, b, c, d], backslash) = (quarters(block), u8x16::splat(b'\\'));
        let least = flipped(a).min(flipped(b)).min(flipped(c).min(flipped(d)));
        let backslashes = a.cmp_eq(backslash) | b.cmp_eq(backslash) | c.cmp_eq(backslash) | d.cmp_eq(backslash);
        !(quotes_and_controls(least) | backslashes).any()
    };
    while let Some((_, later)) = rest.split_first_chunk().filter(|(block, _)| is_plain(block)) {
        rest = later;
    }
    rest
}

/// Advances to the first special, or to the end.
#[inline(always)]
pub(crate) fn skip_plain(rest: &[u8]) -> &[u8] {
    let Some((block, later)) = rest.split_first_chunk() else { return skip_few(rest) };
    if let Some(place) = first_special(block) {
        return &rest[place..];
    }
    skip_many(later)
}

#[inline(always)]
fn first_special(block: &[u8; BLOCK]) -> Option<usize> {
    NonZeroU16::new(specials(u8x16::new(*block)).move_mask() as u16).map(|mask| mask.trailing_zeros() as usize)
}

#[inline(never)]
fn skip_few(mut rest: &[u8]) -> &[u8] {
    // Two halves that overlap make one block.
    if let (Some(first), Some(last)) = (rest.first_chunk::<8>(), rest.last_chunk::<8>()) {
        let block = u128::from(u64::from_le_bytes(*first)) | u128::from(u64::from_le_bytes(*last)) << 64;
        let place = first_special(&block.to_le_bytes()).unwrap_or(BLOCK);
        return &rest[if place < 8 { place } else { place + rest.len() - BLOCK }..];
    }
    while let [0x20..=0x21 | 0x23..=0x5b | 0x5d..=0xff, later @ ..] = rest {
        rest = later;
    }
    rest
}

#[inline(never)]
fn skip_many(mut rest: &[u8]) -> &[u8] {
    let mut blocks = 0;
    while let Some((block, later)) = rest.split_first_chunk() {
        if let Some(place) = first_special(block) {
            return &rest[place..];
        }
        blocks += 1;
        rest = if blocks == 4 { skip_plain_blocks(later) } else { later };
    }
    skip_few(rest)
}

/// The closing quote of a string whose content starts at `at`, if that is short and has no escapes.
#[inline(always)]
pub(super) fn find_plain_end(bytes: &[u8], at: usize) -> Option<usize> {
    let end = |at| Window::new(bytes, at).map(|window| at + window.count_until(specials(window.block)));
    let end = end(at).and_then(|first| if first == at + BLOCK { end(first) } else { Some(first) })?;
    (bytes.get(end) == Some(&b'"')).then_some(end)
}

/// The closing quote of a string whose content starts at `at`, if that is shorter than a block and has none but
/// the commonest escapes. Whether a token has escapes cannot be predicted, so this does not branch on it.
#[inline(always)]
pub(super) fn find_token_end(bytes: &[u8], at: usize) -> Option<usize> {
    const ODD: u32 = 0xAAAA_AAAA;
    let window = Window::new(bytes, at)?;
    let (quotes, backslashes) = (window.bits(window.equal(b'"')), window.bits(window.equal(b'\\')));
    // The subtraction carries through each run of backslashes, and leaves set every other bit from its start.
    let escaped = (((backslashes << 1 | ODD).wrapping_sub(backslashes)) ^ ODD) ^ backslashes;
    let stops = window.bits(quotes_and_controls(flipped(window.block))) & !escaped;
    let rare_escapes = escaped & !(quotes | backslashes | window.bits(window.equal(b'n') | window.equal(b't')));
    let len = (stops | rare_escapes | 1 << BLOCK).trailing_zeros();
    (quotes >> len & 1 == 1).then_some(at + len as usize)
}

/// Whether two blocks agree in the places whose bits are set in `places`.
#[inline(always)]
pub(crate) fn agree(a: &[u8; BLOCK], b: &[u8; BLOCK], places: u16) -> bool {
    !u8x16::new(*a).cmp_eq(u8x16::new(*b)).move_mask() as u16 & places == 0
}

/// The end of the spaces at `at`, or of the first 16 of them.
#[inline(always)]
pub(crate) fn after_spaces(bytes: &[u8], at: usize) -> Option<usize> {
    Window::new(bytes, at).map(|window| at + window.count_until(window.equal(b' ') ^ u8x16::splat(0xFF)))
}
