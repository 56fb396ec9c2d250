//! JSON numbers, as a scan that can stop and resume at any byte.

use super::scan::block_at;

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
    let byte = |at: usize| bytes.get(at).copied().unwrap_or(0);
    let digits = |at: usize, before, after| match after_digits(bytes, at) {
        end if end > at => (end, after),
        _ => (at, before),
    };
    if state == Start && byte(at) == b'-' {
        (at, state) = (at + 1, Minus);
    }
    if matches!(state, Start | Minus) && byte(at) == b'0' {
        (at, state) = (at + 1, Zero);
    } else if matches!(state, Start | Minus | Integer) {
        (at, state) = digits(at, state, Integer);
    }
    if matches!(state, Zero | Integer) && byte(at) == b'.' {
        (at, state) = (at + 1, Point);
    }
    if matches!(state, Point | Fraction) {
        (at, state) = digits(at, state, Fraction);
    }
    if matches!(state, Zero | Integer | Fraction) && matches!(byte(at), b'e' | b'E') {
        (at, state) = (at + 1, E);
    }
    if state == E && matches!(byte(at), b'+' | b'-') {
        (at, state) = (at + 1, ExponentSign);
    }
    if matches!(state, E | ExponentSign | Exponent) {
        (at, state) = digits(at, state, Exponent);
    }
    (at, state)
}

/// The end of the number at `at`, if it is digits alone, as most are.
#[inline(always)]
pub(crate) fn integer_end(bytes: &[u8], at: usize) -> Option<usize> {
    let end = match bytes.get(at)? {
        b'0' => at + 1,
        b'1'..=b'9' => at + 1 + bytes[at + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count(),
        _ => return None,
    };
    (!matches!(bytes.get(end)?, b'.' | b'e' | b'E')).then_some(end)
}

#[inline(always)]
fn after_digits(bytes: &[u8], mut at: usize) -> usize {
    const ONES: u64 = u64::MAX / 255;
    while let Some(word) = block_at(bytes, at) {
        // A byte's top bit ends up set unless it is a digit. A carry spoils only bytes after one that is not.
        let word = u64::from_le_bytes(*word) ^ (ONES * 0x30);
        match (word.wrapping_add(ONES * 0x76) | word) & (ONES * 0x80) {
            0 => at += 8,
            others => return at + others.trailing_zeros() as usize / 8,
        }
    }
    while bytes.get(at).is_some_and(u8::is_ascii_digit) {
        at += 1;
    }
    at
}

/// The value and the end of the plain count at `at`, if that is what stands there.
#[inline(always)]
pub(crate) fn count(bytes: &[u8], at: usize) -> Option<(i64, usize)> {
    let (mut value, mut end) = (0_i64, at);
    while let Some(digit @ 0..=9) = bytes.get(end).map(|byte| byte.wrapping_sub(b'0')) {
        (value, end) = (value.wrapping_mul(10).wrapping_add(digit.into()), end + 1);
    }
    let is_plain = end == at + 1 || ((2..=18).contains(&(end - at)) && bytes[at] != b'0');
    (is_plain && !matches!(bytes.get(end), Some(b'.' | b'e' | b'E'))).then_some((value, end))
}

/// The value of an index or a count, which servers also write as `3.0`. It saturates.
#[cold]
pub(crate) fn integer(text: &[u8]) -> Option<i64> {
    let text = core::str::from_utf8(text).ok()?;
    text.parse().ok().or_else(|| text.parse().ok().map(|float: f64| float as i64))
}
