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

/// Advances to the first byte that cannot continue the number.
#[inline]
pub(crate) fn scan(bytes: &[u8], mut at: usize, mut state: State) -> (usize, State) {
    use State::*;
    while let Some(byte) = bytes.get(at) {
        state = match (state, byte) {
            (Start, b'-') => Minus,
            (Start | Minus, b'0') => Zero,
            (Start | Minus | Integer, b'0'..=b'9') => Integer,
            (Zero | Integer, b'.') => Point,
            (Point | Fraction, b'0'..=b'9') => Fraction,
            (Zero | Integer | Fraction, b'e' | b'E') => E,
            (E, b'+' | b'-') => ExponentSign,
            (E | ExponentSign | Exponent, b'0'..=b'9') => Exponent,
            _ => break,
        };
        at += 1;
        if matches!(state, Integer | Fraction) {
            at = after_digits(bytes, at);
        }
    }
    (at, state)
}

/// The end of the number at `at`, or the place of its fault.
#[inline(always)]
pub(crate) fn end(bytes: &[u8], at: usize) -> Result<usize, usize> {
    // Most numbers are integers.
    let (at, state) = match bytes.get(at) {
        Some(b'0') => (at + 1, State::Zero),
        Some(b'1'..=b'9') => (after_digits(bytes, at + 1), State::Integer),
        _ => return end_from(bytes, at, State::Start),
    };
    if matches!(bytes.get(at), Some(b'.' | b'e' | b'E')) { end_from(bytes, at, state) } else { Ok(at) }
}

#[inline(never)]
fn end_from(bytes: &[u8], at: usize, state: State) -> Result<usize, usize> {
    let (end, state) = scan(bytes, at, state);
    if state.is_whole() { Ok(end) } else { Err(end) }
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
    at + bytes.iter().skip(at).take_while(|byte| byte.is_ascii_digit()).count()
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
