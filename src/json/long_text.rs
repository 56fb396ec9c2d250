//! Unescapes the bulk of a long string, such as a source file, by wide blocks.
//!
//! It works in a buffer of bytes, where it can copy more than it needs, and checks that as UTF-8 when it is full.

use alloc::string::String;
use core::mem;

use super::{
    scan::{PAIR, WIDE_BLOCK, chunk_at, escape_starts, wide_matches},
    string::SHORT_ESCAPES,
    text::lossy,
};

const FULL: usize = 1024;

/// Takes text and two-byte escapes, until near the end. Returns where it stopped.
#[inline(never)]
pub(super) fn unescape_long(bytes: &[u8], mut at: usize, out: &mut String) -> usize {
    let backslashes_in = |block: Option<&_>| block.map_or(0, |block| wide_matches(block, b'\\'));
    let (mut buffer, mut len) = ([0; FULL + WIDE_BLOCK], 0);
    // What is left starts at `at + from`. No block waits for the one before: `at` moves by whole blocks, and each is
    // searched a turn early, since the number of escapes in one cannot be predicted.
    let (mut from, mut ahead) = (0, backslashes_in(chunk_at(bytes, at)));
    'blocks: while let Some(window) = chunk_at::<{ 2 * WIDE_BLOCK }>(bytes, at) {
        if len + WIDE_BLOCK >= FULL {
            let whole = push_whole_characters(out, &buffer, len);
            buffer.copy_within(whole..len, 0);
            len -= whole;
        }
        let backslashes = mem::replace(&mut ahead, backslashes_in(window.last_chunk()));
        let mut starts = escape_starts(backslashes & !(from as u64));
        while starts != 0 {
            let stop = starts.trailing_zeros() as usize;
            let (to, run) = (&mut buffer[len % FULL..][..WIDE_BLOCK], &window[from % WIDE_BLOCK..][..WIDE_BLOCK]);
            to[..PAIR].copy_from_slice(&run[..PAIR]);
            if stop - from > PAIR {
                to[PAIR..].copy_from_slice(&run[PAIR..]);
            }
            (len, from) = (len + stop - from, stop);
            match SHORT_ESCAPES[usize::from(window[stop + 1])] {
                0 => break 'blocks,
                meaning => buffer[len % FULL] = meaning,
            }
            (len, from, starts) = (len + 1, stop + 2, starts & (starts - 1));
        }
        // The last escape may end in the next block.
        let end = from.max(WIDE_BLOCK);
        buffer[len % FULL..][..WIDE_BLOCK].copy_from_slice(&window[from % WIDE_BLOCK..][..WIDE_BLOCK]);
        (len, from, at) = (len + end - from, end - WIDE_BLOCK, at + WIDE_BLOCK);
    }
    at + from - (len - push_whole_characters(out, &buffer, len))
}

/// Appends the first `len` bytes, but for a last character that more bytes might continue. Returns how many it took.
#[inline(always)]
fn push_whole_characters(out: &mut String, buffer: &[u8], len: usize) -> usize {
    let mut last = buffer[..len].iter().rev().take(3).take_while(|byte| !byte.is_ascii());
    let whole = last.position(|&byte| byte >= 0xC0).map_or(len, |after| len - after - 1);
    out.push_str(&lossy(&buffer[..whole]));
    whole
}
