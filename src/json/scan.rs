//! Searches that look at 16 bytes at a time, with the vector instructions that every target has by default.
//!
//! Each takes a place in `bytes` and returns a later one. A *special* is a byte that ends a plain run in a string: a
//! quote, a backslash or a control character.

use core::{hint::cold_path, num::NonZeroU32};

use wide::{u8x16, u8x32, u8x64};

use crate::hint::{mostly, rarely};

pub(crate) const BLOCK: usize = 16;
pub(crate) const PAIR: usize = 2 * BLOCK;
pub(super) const WIDE_BLOCK: usize = 64;

/// The `N` bytes from `at`, if there are that many.
#[inline(always)]
pub(crate) fn chunk_at<const N: usize>(bytes: &[u8], at: usize) -> Option<&[u8; N]> {
    // A sum that wraps gives a range that `get` refuses.
    let chunk = bytes.get(at..at.wrapping_add(N));
    if mostly(chunk.is_some()) { chunk?.first_chunk() } else { None }
}

/// The byte at `at`. The end reads as zero, which no rule accepts.
#[inline(always)]
pub(crate) fn byte_at(bytes: &[u8], at: usize) -> u8 {
    if mostly(at < bytes.len()) { bytes[at] } else { 0 }
}

/// The 16 bytes from a place, or as many as there are. Near the end it loads the last 16 and shifts its answers,
/// since a branch there would be hard to predict.
#[derive(Clone, Copy)]
struct Window {
    block: [u8; BLOCK],
    shift: u32,
}

impl Window {
    /// `None` if the whole input is shorter than a block. `at` is at most its length.
    #[inline(always)]
    fn new(bytes: &[u8], at: usize) -> Option<Self> {
        let start = at.min(bytes.len().checked_sub(BLOCK)?);
        Some(Self { block: *bytes[start..].first_chunk()?, shift: (at - start) as u32 })
    }

    /// One bit for each lane that `test` sets.
    #[inline(always)]
    fn bits(self, test: impl Fn(u8x16) -> u8x16) -> u32 {
        test(self.block.into()).to_bitmask().wrapping_shr(self.shift)
    }

    /// How many bytes come before the first lane that `test` sets, or before the window's end.
    #[inline(always)]
    fn count_until(self, test: impl Fn(u8x16) -> u8x16) -> usize {
        (test(self.block.into()).to_bitmask() | 1 << BLOCK).wrapping_shr(self.shift).trailing_zeros() as usize
    }
}

/// The 16 bytes from `at`, with zeros for those past the end. `None` if the whole input is shorter.
#[inline(always)]
pub(super) fn block_at(bytes: &[u8], at: usize) -> Option<u8x16> {
    if let Some(block) = chunk_at(bytes, at) {
        return Some((*block).into());
    }
    let missing = (at + BLOCK - bytes.len()) as u32;
    Some(u128::from_le_bytes(*bytes.last_chunk()?).checked_shr(8 * missing)?.to_le_bytes().into())
}

/// How many lanes come before the first that is set, if any is.
#[inline(always)]
fn first_set(lanes: u8x16) -> Option<usize> {
    lanes.to_bitmask().lowest_one().map(|place| place as usize)
}

#[inline(always)]
fn equal(block: u8x16, byte: u8) -> u8x16 {
    block.simd_eq(u8x16::splat(byte))
}

#[inline(always)]
fn unequal(block: u8x16, byte: u8) -> u8x16 {
    block.simd_ne(u8x16::splat(byte))
}

#[inline(always)]
fn controls(block: u8x16) -> u8x16 {
    block.min(u8x16::splat(0x1F)).simd_eq(block)
}

/// Flipping one bit moves the quote next to the control characters, so that one comparison finds both.
#[inline(always)]
fn flipped(block: u8x16) -> u8x16 {
    block ^ u8x16::splat(0x02)
}

#[inline(always)]
fn quotes_and_controls(flipped: u8x16) -> u8x16 {
    flipped.min(u8x16::splat(0x20)).simd_eq(flipped)
}

#[inline(always)]
fn specials(block: u8x16) -> u8x16 {
    quotes_and_controls(flipped(block)) | equal(block, b'\\')
}

#[inline(always)]
fn escapes_and_controls(block: u8x16) -> u8x16 {
    controls(block) | equal(block, b'\\')
}

#[inline(always)]
fn block_in(blocks: &[u8], at: usize) -> u8x16 {
    u8x16::from_array(chunk_at(blocks, at).copied().unwrap_or_default())
}

#[inline(always)]
fn quarters(block: &[u8]) -> [u8x16; 4] {
    [block_in(block, 0), block_in(block, BLOCK), block_in(block, 2 * BLOCK), block_in(block, 3 * BLOCK)]
}

/// One bit for each lane that `test` sets.
#[inline(always)]
fn pair_bits(pair: &[u8; PAIR], test: impl Fn(u8x16) -> u8x16) -> u32 {
    test(block_in(pair, 0)).to_bitmask() | test(block_in(pair, BLOCK)).to_bitmask() << BLOCK
}

/// One bit for each lane that `test` sets.
#[inline(always)]
fn wide_bits(block: &[u8; WIDE_BLOCK], test: impl Fn(u8x16) -> u8x16) -> u64 {
    quarters(block).iter().rev().fold(0, |bits, &quarter| bits << BLOCK | u64::from(test(quarter).to_bitmask()))
}

/// The backslashes that start an escape: every other one in each run. The first bit must not be an escaped byte's.
#[inline(always)]
pub(super) fn escape_starts(backslashes: u64) -> u64 {
    const ODD: u64 = 0xAAAA_AAAA_AAAA_AAAA;
    // The subtraction carries through each run of backslashes, and leaves set every other bit from its start.
    ((backslashes << 1 | ODD).wrapping_sub(backslashes) ^ ODD) & backslashes
}

/// A stretch of a string's content, with one bit for each byte.
pub(super) struct Stretch {
    /// The bytes that follow an escape's backslash, but for the commonest.
    pub(super) rare_escapes: u64,
    /// The quotes and control characters that are not escaped.
    pub(super) stops: u64,
    /// Whether it has no escapes but those that `skip_prose_blocks` takes.
    pub(super) is_prose: bool,
    /// Whether the last byte starts an escape.
    pub(super) is_cut: bool,
}

impl Stretch {
    /// Where escapes are cannot be predicted, so this does not branch on them.
    #[inline(always)]
    fn new(bits: impl Fn(fn(u8x16) -> u8x16) -> u64, follows_cut: bool) -> Self {
        let backslashes = bits(|block| equal(block, b'\\'));
        let starts = escape_starts(backslashes & !u64::from(follows_cut));
        let escaped = starts << 1 | u64::from(follows_cut);
        let others = escaped & !bits(|block| equal(block, b'"') | equal(block, b'n'));
        Self {
            rare_escapes: others & !backslashes,
            stops: bits(|block| quotes_and_controls(flipped(block))) & !escaped,
            is_prose: others == 0,
            is_cut: starts >> 63 == 1,
        }
    }

    /// `follows_cut` is the `is_cut` of the block before. With a fixed stride, no block's load waits for that.
    #[inline(always)]
    pub(super) fn of(block: &[u8; WIDE_BLOCK], follows_cut: bool) -> Self {
        Self::new(|test| wide_bits(block, test), follows_cut)
    }
}

/// One bit for each byte that is `byte`.
#[inline(always)]
pub(super) fn wide_matches(block: &[u8; WIDE_BLOCK], byte: u8) -> u64 {
    u8x64::from(*block).simd_eq(u8x64::splat(byte)).to_bitmask()
}

/// Advances by wide blocks to one that has a special, or nearly to the end.
#[inline(always)]
pub(super) fn skip_plain_blocks(bytes: &[u8], at: usize) -> usize {
    let is_plain = |block: &&[u8; WIDE_BLOCK]| {
        let [a, b, c, d] = quarters(*block);
        let least = flipped(a).min(flipped(b)).min(flipped(c).min(flipped(d)));
        let backslashes = equal(a, b'\\') | equal(b, b'\\') | equal(c, b'\\') | equal(d, b'\\');
        !(quotes_and_controls(least) | backslashes).any()
    };
    at + WIDE_BLOCK * bytes.get(at..).unwrap_or_default().as_chunks().0.iter().take_while(is_plain).count()
}

/// As `skip_plain_blocks`, but it also passes `\n` and `\"`. The byte before `at` must not be an escaped backslash.
/// It also returns whether the place that it reached is inside an escape.
#[inline(always)]
pub(super) fn skip_prose_blocks(bytes: &[u8], mut at: usize) -> (usize, bool) {
    while let Some(window) = chunk_at::<{ 1 + WIDE_BLOCK }>(bytes, at - 1) {
        let (mut least, mut faults) = (u8x16::splat(0xFF), u8x16::splat(0));
        for (before, block) in quarters(window).into_iter().zip(quarters(&window[1..])) {
            // A quote needs a backslash before it, and only an `n` may have one too.
            faults |= (equal(before, b'\\') & unequal(block, b'n')) ^ equal(block, b'"');
            least = least.min(block);
        }
        if (faults | controls(least)).any() {
            break;
        }
        at += WIDE_BLOCK;
    }
    (at, bytes[at - 1] == b'\\')
}

/// The first special or the end, or else a place some way on. It calls nothing, so its callers save no registers.
#[inline(always)]
fn find_near_special(bytes: &[u8], mut at: usize) -> usize {
    let far = at + WIDE_BLOCK;
    while let Some(&block) = chunk_at(bytes, at) {
        if let Some(len) = first_set(specials(block.into())) {
            return at + len;
        }
        cold_path();
        at += BLOCK;
        if at == far {
            return at;
        }
    }
    Window::new(bytes, at).map_or(at, |window| at + window.count_until(specials))
}

/// The closing quote of a string that goes on at `at`, if that is near and no other special comes first. Or else a
/// place that is not past the first special. It calls nothing, so its callers save no registers.
#[inline(always)]
pub(crate) fn find_near_quote(bytes: &[u8], mut at: usize) -> Result<usize, usize> {
    let far = at + WIDE_BLOCK;
    while let Some(&block) = chunk_at(bytes, at) {
        // What comes next waits for the place, so that is found from the quotes alone.
        let quotes = equal(block.into(), b'"').to_bitmask();
        let others = escapes_and_controls(block.into()).to_bitmask();
        if let Some(found) = NonZeroU32::new(quotes & others.wrapping_sub(1)) {
            return Ok(at + found.trailing_zeros() as usize);
        }
        cold_path();
        if others != 0 || at == far {
            return Err(at);
        }
        at += BLOCK;
    }
    let stop = find_special_in_block(bytes, at).unwrap_or(at);
    if byte_at(bytes, stop) == b'"' { Ok(stop) } else { Err(stop) }
}

/// The first special, or the end.
#[inline(always)]
pub(crate) fn find_special(bytes: &[u8], at: usize) -> usize {
    let stop = find_near_special(bytes, at);
    if is_special(byte_at(bytes, stop)) { stop } else { find_far_special(bytes, stop) }
}

#[inline(always)]
fn is_special(byte: u8) -> bool {
    matches!(byte, ..b' ' | b'"' | b'\\')
}

#[inline(never)]
fn find_far_special(bytes: &[u8], at: usize) -> usize {
    let mut at = find_near_special(bytes, skip_plain_blocks(bytes, at));
    // Only an input that is shorter than a block is left to search.
    while !is_special(byte_at(bytes, at)) {
        at += 1;
    }
    at
}

/// The first special within a block, or else the end of that. `None` if all of `bytes` is shorter.
#[inline(always)]
pub(super) fn find_special_in_block(bytes: &[u8], at: usize) -> Option<usize> {
    Some(at + Window::new(bytes, at)?.count_until(specials))
}

/// The closing quote of a string that goes on at `at`, if that is within a block and its escapes are common ones.
#[inline(always)]
pub(super) fn find_token_end(bytes: &[u8], at: usize) -> Option<usize> {
    let window = Window::new(bytes, at)?;
    let Stretch { stops, rare_escapes, .. } = Stretch::new(|test| window.bits(test).into(), false);
    let len = (stops | rare_escapes | 1 << BLOCK).trailing_zeros() as usize;
    (stops >> len & 1 == 1 && byte_at(bytes, at + len) == b'"').then_some(at + len)
}

/// How many bytes at the start of `block` are ASCII and stand for themselves in a string, unless all are.
#[inline(always)]
pub(super) fn plain_ascii_len(block: u8x16) -> Option<usize> {
    first_set(specials(block) | block)
}

/// The end of the visible ASCII at `at`, unless that is near the end of `bytes`. `at` must be under 32.
#[inline(always)]
pub(crate) fn skip_graphic(bytes: &[u8], at: usize) -> Option<usize> {
    let others =
        |at| Some(pair_bits(chunk_at(bytes, at)?, |block| block.min(u8x16::splat(b' ')).simd_eq(block) | block));
    let (mut start, mut found) = (0, others(0)? & u32::MAX << at);
    while rarely(found == 0) {
        start += PAIR;
        found = others(start)?;
    }
    Some(start + found.trailing_zeros() as usize)
}

/// The end of the digits at `at`.
#[inline(always)]
pub(crate) fn skip_digits(bytes: &[u8], mut at: usize) -> usize {
    while let Some(&block) = chunk_at(bytes, at) {
        if let Some(len) = first_set(non_digits(block.into())) {
            return at + len;
        }
        at += BLOCK;
    }
    match Window::new(bytes, at) {
        Some(window) => at + window.count_until(non_digits),
        None => at + bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count(),
    }
}

/// Advances over up to 32 bytes of a list of whole numbers, such as a token's bytes: to its closing bracket, or else
/// to the start of an element.
#[inline(always)]
pub(super) fn skip_integers(bytes: &[u8], at: usize) -> usize {
    let Some(pair) = chunk_at::<PAIR>(bytes, at) else { return at };
    let bits = |test: fn(u8x16) -> u8x16| u64::from(pair_bits(pair, test));
    let digits = bits(non_digits) ^ u64::from(u32::MAX);
    let (commas, zeros) = (bits(|block| equal(block, b',')), bits(|block| equal(block, b'0')));
    // A number starts with a digit, and with a zero only if that is all of it.
    let starts = commas << 1 | 1;
    let faults = starts & (!digits | (zeros & (digits >> 1)));
    let len = (!(digits | commas) | faults).trailing_zeros() as usize;
    let is_closed = faults >> len & 1 == 0 && byte_at(bytes, at + len) == b']';
    at + if is_closed { len } else { ((starts & ((1 << len) - 1)) | 1).ilog2() as usize }
}

/// Only a digit stays under 128.
#[inline(always)]
fn non_digits(block: u8x16) -> u8x16 {
    (block ^ u8x16::splat(b'0')).saturating_add(u8x16::splat(128 - 10))
}

/// Whether two pairs of blocks agree, but for the places whose bits are set in `ignored`.
#[inline(always)]
pub(crate) fn agree(a: &[u8; PAIR], b: &[u8; PAIR], ignored: u32) -> bool {
    u8x32::from(*a).simd_eq(u8x32::from(*b)).to_bitmask() | ignored == u32::MAX
}

/// The end of the spaces at `at`, or of the first 16 of them.
#[inline(always)]
pub(crate) fn after_spaces(bytes: &[u8], at: usize) -> Option<usize> {
    Some(at + Window::new(bytes, at)?.count_until(|block| unequal(block, b' ')))
}
