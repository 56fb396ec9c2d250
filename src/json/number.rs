//! JSON numbers, as a scan that can stop and resume at any byte.

use super::scan::{byte_at, chunk_at, skip_digits};

/// What the scan saw last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Start,
    Minus,
    Zero,
    Integer,
    Point,
    Fraction,
    E,
    ExponentSign,
    Exponent,
}

impl State {
    /// Whether a number may end here.
    #[inline(always)]
    pub(crate) fn is_whole(self) -> bool {
        matches!(self, Self::Zero | Self::Integer | Self::Fraction | Self::Exponent)
    }
}

/// Advances to the first byte that cannot continue the number. Each step falls through to the next.
#[inline(always)]
pub(crate) fn scan(bytes: &[u8], mut at: usize, mut state: State) -> (usize, State) {
    use State::*;
    if let (Start, b'-') = (state, byte_at(bytes, at)) {
        (at, state) = (at + 1, Minus);
    }
    match (state, byte_at(bytes, at)) {
        (Start | Minus, b'0') => (at, state) = (at + 1, Zero),
        (Start | Minus | Integer, b'0'..=b'9') => (at, state) = (skip_digits(bytes, at), Integer),
        _ => {}
    }
    if let (Zero | Integer, b'.') = (state, byte_at(bytes, at)) {
        (at, state) = (at + 1, Point);
    }
    if let (Point | Fraction, b'0'..=b'9') = (state, byte_at(bytes, at)) {
        (at, state) = (skip_digits(bytes, at), Fraction);
    }
    if let (Zero | Integer | Fraction, b'e' | b'E') = (state, byte_at(bytes, at)) {
        (at, state) = (at + 1, E);
    }
    if let (E, b'+' | b'-') = (state, byte_at(bytes, at)) {
        (at, state) = (at + 1, ExponentSign);
    }
    if let (E | ExponentSign | Exponent, b'0'..=b'9') = (state, byte_at(bytes, at)) {
        (at, state) = (skip_digits(bytes, at), Exponent);
    }
    (at, state)
}

/// The end of the number at `at`.
#[inline(always)]
pub(crate) fn find_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    #[cold]
    fn find_exponent_end(bytes: &[u8], at: usize) -> Option<usize> {
        let (end, state) = scan(bytes, at, State::E);
        state.is_whole().then_some(end)
    }
    let digits = |at| Some(skip_digits(bytes, at)).filter(|&end| end > at);
    let mut first = *bytes.get(at)?;
    if first == b'-' {
        at += 1;
        first = *bytes.get(at)?;
    }
    at += 1;
    match first {
        b'0' => {}
        b'1'..=b'9' => {
            while byte_at(bytes, at).is_ascii_digit() {
                at += 1
            }
        }
        _ => return None,
    }
    if byte_at(bytes, at) == b'.' {
        at = digits(at + 1)?;
    }
    if byte_at(bytes, at) | 0x20 == b'e' { find_exponent_end(bytes, at + 1) } else { Some(at) }
}

#[inline(always)]
fn ends_integer(byte: u8) -> bool {
    byte != b'.' && byte | 0x20 != b'e'
}

/// The value and the end of the count at `at`, if what stands there is one of up to seven plain digits.
#[inline(always)]
pub(crate) fn count(bytes: &[u8], at: usize) -> Option<(i64, usize)> {
    const ONES: u64 = u64::MAX / 255;
    let word = match (chunk_at(bytes, at), bytes.last_chunk()) {
        (Some(&word), _) => u64::from_le_bytes(word),
        (None, last) => u64::from_le_bytes(*last?).checked_shr(8 * (at + 8 - bytes.len()) as u32)?,
    };
    // A byte's top bit ends up set unless it is a digit. A carry spoils only bytes after one that is not.
    let digits = word ^ (ONES * 0x30);
    let len = ((digits.wrapping_add(ONES * 0x76) | digits) & (ONES * 0x80)).trailing_zeros() / 8;
    let has_leading_zero = len > 1 && digits as u8 == 0;
    if !(1..8).contains(&len) || has_leading_zero || !ends_integer((word >> (8 * len)) as u8) {
        return None;
    }
    // Neighbouring digits join into pairs, the pairs into fours, and those into the value.
    let pairs = (digits << (64 - 8 * len)).wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    Some(((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64, at + len as usize))
}

/// The value of an index or a count, which servers also write as `3.0`. It saturates.
#[cold]
pub(crate) fn integer(text: &[u8]) -> Option<i64> {
    let text = core::str::from_utf8(text).ok()?;
    text.parse().ok().or_else(|| text.parse().ok().map(|float: f64| float as i64))
}
