//! Searches that look at 16 bytes at a time, with the vector instructions that every target has by default.

use wide::u8x16;

pub(super) const BLOCK: usize = 16;
pub(super) const WIDE_BLOCK: usize = 64;

/// One bit for each quote, backslash or control character.
#[inline(always)]
fn specials(block: &[u8; BLOCK]) -> u32 {
    let block = u8x16::new(*block);
    // Flipping one bit moves the quote next to the control characters, so that one comparison finds both.
    let flipped = block ^ u8x16::splat(0x02);
    u32::from((flipped.min(u8x16::splat(0x20)).cmp_eq(flipped) | block.cmp_eq(u8x16::splat(b'\\'))).move_mask() as u16)
}

#[inline(always)]
pub(super) fn wide_specials(block: &[u8; WIDE_BLOCK]) -> u64 {
    let blocks: &[[u8; BLOCK]; 4] = &core::array::from_fn(|i| core::array::from_fn(|j| block[i * BLOCK + j]));
    blocks.iter().rev().fold(0, |mask, block| mask << BLOCK | u64::from(specials(block)))
}

#[inline(always)]
fn has_specials(block: &[u8; WIDE_BLOCK]) -> bool {
    let [a, b, c, d] = core::array::from_fn(|i| u8x16::new(core::array::from_fn(|j| block[i * BLOCK + j])));
    let (flip, backslash) = (u8x16::splat(0x02), u8x16::splat(b'\\'));
    let least = (a ^ flip).min(b ^ flip).min((c ^ flip).min(d ^ flip));
    let backslashes = a.cmp_eq(backslash) | b.cmp_eq(backslash) | c.cmp_eq(backslash) | d.cmp_eq(backslash);
    (least.min(u8x16::splat(0x20)).cmp_eq(least) | backslashes).any()
}

/// What `classify` says of the 16 bytes from `at`, which is at most the length. The end of the input sets a bit too.
#[inline(always)]
fn window(bytes: &[u8], at: usize, classify: impl Fn(&[u8; BLOCK]) -> u32) -> u32 {
    if let Some(block) = block_at(bytes, at) {
        return classify(block);
    }
    match bytes.last_chunk() {
        Some(block) => (classify(block) | 1 << BLOCK).wrapping_shr((at + BLOCK - bytes.len()) as u32),
        None => classify(&padded(bytes, at)),
    }
}

#[inline(always)]
pub(crate) fn block_at<const N: usize>(bytes: &[u8], at: usize) -> Option<&[u8; N]> {
    bytes.get(at..at.wrapping_add(N))?.first_chunk()
}

/// Zeros follow, which every search stops at.
#[cold]
fn padded(bytes: &[u8], at: usize) -> [u8; BLOCK] {
    let mut block = [0; BLOCK];
    block[..bytes.len() - at].copy_from_slice(&bytes[at..]);
    block
}

/// The end of the spaces at `at`, or of the first 32 of them.
#[inline(always)]
pub(crate) fn after_spaces(bytes: &[u8], at: usize) -> usize {
    let others = |block: &[u8; BLOCK]| u32::from(!u8x16::new(*block).cmp_eq(u8x16::splat(b' ')).move_mask() as u16);
    match window(bytes, at, others) {
        0 => at + BLOCK + (window(bytes, at + BLOCK, others) | 1 << BLOCK).trailing_zeros() as usize,
        mask => at + mask.trailing_zeros() as usize,
    }
}

/// The first quote, backslash or control character at or after `at`, or else the length.
#[inline(always)]
pub(crate) fn find_special(bytes: &[u8], at: usize) -> usize {
    match window(bytes, at, specials) {
        0 => find_special_further(bytes, at + BLOCK),
        mask => at + mask.trailing_zeros() as usize,
    }
}

#[inline(never)]
fn find_special_further(bytes: &[u8], mut at: usize) -> usize {
    let far = at + 3 * BLOCK;
    loop {
        match window(bytes, at, specials) {
            0 => at += BLOCK,
            mask => return at + mask.trailing_zeros() as usize,
        }
        if at == far {
            at = skip_plain_blocks(bytes, at);
        }
    }
}

#[inline(always)]
pub(super) fn skip_plain_blocks(bytes: &[u8], at: usize) -> usize {
    let mut rest = &bytes[at..];
    while let Some((_, later)) = rest.split_first_chunk().filter(|(block, _)| !has_specials(block)) {
        rest = later;
    }
    bytes.len() - rest.len()
}
