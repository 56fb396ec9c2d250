//! Finds the end of a JSON string, and checks its escapes. It ignores UTF-8: only text that is kept gets checked.

use super::{
    ErrorKind,
    scan::{
        BLOCK, Stretch, WIDE_BLOCK, byte_at, chunk_at, find_near_quote, find_special, find_special_in_block,
        find_token_end, skip_plain_blocks, skip_prose_blocks,
    },
};
use crate::hint::mostly;

/// The closing quote of the string whose content starts at `at`.
#[inline(always)]
pub(crate) fn find_end(bytes: &[u8], at: usize) -> Option<usize> {
    match find_near_quote(bytes, at) {
        Ok(quote) => Some(quote),
        Err(stop) => find_far_end(bytes, stop),
    }
}

/// As `find_end`, for a string that is likely to be one token, escapes and all.
#[inline(always)]
pub(crate) fn find_fragment_end(bytes: &[u8], at: usize) -> Option<usize> {
    match find_near_quote(bytes, at) {
        Ok(quote) => Some(quote),
        Err(stop) => match find_token_end(bytes, stop) {
            None => find_far_end(bytes, stop),
            quote => quote,
        },
    }
}

/// As `find_end`, for a short string that may well be the last thing in `bytes`.
#[inline(always)]
pub(crate) fn find_label_end(bytes: &[u8], at: usize) -> Option<usize> {
    let stop = find_special_in_block(bytes, at)?;
    if mostly(byte_at(bytes, stop) == b'"') { Some(stop) } else { find_far_end(bytes, stop) }
}

/// As `find_end`, from where `find_near_quote` got.
#[inline(always)]
pub(crate) fn find_far_end(bytes: &[u8], at: usize) -> Option<usize> {
    Some(skip_long_content(bytes, at)).filter(|&stop| byte_at(bytes, stop) == b'"')
}

/// Advances over a string's content: to its closing quote, or else to a fault or an escape that the end cuts.
#[inline]
pub(crate) fn skip_content(bytes: &[u8], at: usize) -> usize {
    find_near_quote(bytes, at).unwrap_or_else(|stop| skip_long_content(bytes, stop))
}

#[inline(never)]
fn skip_long_content(bytes: &[u8], at: usize) -> usize {
    // A string that starts plainly is mostly a signature or base64, and stays so.
    if find_special_in_block(bytes, at) != Some(at + BLOCK) {
        return skip_escaped_content(bytes, at);
    }
    find_near_quote(bytes, skip_plain_blocks(bytes, at)).unwrap_or_else(|stop| skip_escaped_content(bytes, stop))
}

#[inline(never)]
fn skip_escaped_content(bytes: &[u8], at: usize) -> usize {
    let mut at = skip_blocks(bytes, at);
    while byte_at(bytes, at) != b'"' {
        at = find_special(bytes, at);
        let Some([b'\\', escape @ ..]) = bytes.get(at..) else { break };
        let Ok((_, later)) = read_escape(escape) else { break };
        at = bytes.len() - later.len();
    }
    at
}

/// Skips text and escapes, which are dense in source code. It may stop early, but never inside an escape.
#[inline(always)]
fn skip_blocks(bytes: &[u8], mut at: usize) -> usize {
    let mut follows_cut = false;
    while let Some(block) = chunk_at(bytes, at) {
        let Stretch { mut rare_escapes, stops, is_prose, is_cut } = Stretch::of(block, follows_cut);
        let len = stops.trailing_zeros() as usize;
        while let Some(place) = Some(rare_escapes.trailing_zeros() as usize).filter(|&place| place < len) {
            if read_escape(&bytes[at + place..]).is_err() {
                return at + place - 1;
            }
            rare_escapes &= rare_escapes - 1;
        }
        if stops != 0 {
            return at + len;
        }
        (at, follows_cut) = (at + WIDE_BLOCK, is_cut);
        if is_prose {
            (at, follows_cut) = skip_prose_blocks(bytes, at);
        }
    }
    at - usize::from(follows_cut)
}

/// What the letter after a backslash stands for, or zero.
pub(super) const SHORT_ESCAPES: [u8; 256] = {
    let (letters, meanings) = (br#""\/bfnrt"#, b"\"\\/\x08\x0c\n\r\t");
    let (mut table, mut i) = ([0; 256], 0);
    while i < letters.len() {
        table[letters[i] as usize] = meanings[i];
        i += 1;
    }
    table
};

/// The value of each digit, and else -1, which makes a number negative. A branch on digit or letter would mispredict.
const HEX_DIGITS: [i8; 256] = {
    let (mut table, mut byte) = ([-1; 256], 0);
    while byte < table.len() {
        if let Some(value) = (byte as u8 as char).to_digit(16) {
            table[byte] = value as i8;
        }
        byte += 1;
    }
    table
};

#[inline(always)]
pub(super) fn hex_unit(digits: [u8; 4]) -> Option<u16> {
    digits.iter().fold(0, |unit, &digit| unit << 4 | i32::from(HEX_DIGITS[usize::from(digit)])).try_into().ok()
}

/// The UTF-16 unit of the escape whose backslash comes just before `escape`, and what follows it.
#[inline(always)]
pub(crate) fn read_escape(escape: &[u8]) -> Result<(u16, &[u8]), ErrorKind> {
    let (&letter, rest) = escape.split_first().ok_or(ErrorKind::UnexpectedEnd)?;
    match SHORT_ESCAPES[usize::from(letter)] {
        0 if letter == b'u' => {
            let Some((digits, later)) = rest.split_first_chunk::<4>() else {
                let is_sound = rest.iter().all(u8::is_ascii_hexdigit);
                return Err(if is_sound { ErrorKind::UnexpectedEnd } else { ErrorKind::InvalidEscape });
            };
            Ok((hex_unit(*digits).ok_or(ErrorKind::InvalidEscape)?, later))
        }
        0 => Err(ErrorKind::InvalidEscape),
        meaning => Ok((meaning.into(), rest)),
    }
}
