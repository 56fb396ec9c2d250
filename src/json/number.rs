//! JSON numbers: a scan that can stop and resume at any byte, and shortcuts for a number that is whole.

use super::scan::{byte_at, skip_digits};
use crate::hint::{mostly, rarely};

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
    let mut first = *bytes.get(at)?;
    if first == b'-' {
        at += 1;
        first = *bytes.get(at)?;
    }
    at += 1;
    match first {
        b'0' => {}
        // Integers are short, and quicker to walk than to search.
        b'1'..=b'9' => {
            while byte_at(bytes, at).is_ascii_digit() {
                at += 1;
            }
        }
        _ => return None,
    }
    if byte_at(bytes, at) == b'.' {
        at = Some(skip_digits(bytes, at + 1)).filter(|&end| end > at + 1)?;
    }
    if rarely(byte_at(bytes, at) | 0x20 == b'e') { find_exponent_end(bytes, at + 1) } else { Some(at) }
}

/// The value and the end of the count at `at`, if it is up to 18 plain digits, followed as counts mostly are.
#[inline(always)]
pub(crate) fn count(bytes: &[u8], at: usize) -> Option<(i64, usize)> {
    let digit_at = |at| Some(byte_at(bytes, at).wrapping_sub(b'0')).filter(|&digit| digit < 10).map(i64::from);
    let (mut value, mut end) = (digit_at(at)?, at + 1);
    if value != 0 {
        while let Some(digit) = digit_at(end) {
            (value, end) = (value.wrapping_mul(10).wrapping_add(digit), end + 1);
        }
    }
    mostly(end - at <= 18 && matches!(byte_at(bytes, end), b',' | b'}' | b' ' | b'\n')).then_some((value, end))
}

/// The value of an index or a count, which servers also write as `3.0`. It saturates.
#[cold]
pub(crate) fn integer(text: &[u8]) -> Option<i64> {
    let text = core::str::from_utf8(text).ok()?;
    text.parse().ok().or_else(|| text.parse().ok().map(|float: f64| float as i64))
}
