//! JSON numbers, as a scan that can stop and resume at any byte.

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
pub(crate) fn scan(mut rest: &[u8], mut state: State) -> (&[u8], State) {
    use State::*;
    if let (Start, [b'-', later @ ..]) = (state, rest) {
        (rest, state) = (later, Minus);
    }
    match (state, rest) {
        (Start | Minus, [b'0', later @ ..]) => (rest, state) = (later, Zero),
        (Start | Minus | Integer, [b'0'..=b'9', later @ ..]) => (rest, state) = (skip_digits(later), Integer),
        _ => {}
    }
    if let (Zero | Integer, [b'.', later @ ..]) = (state, rest) {
        (rest, state) = (later, Point);
    }
    if let (Point | Fraction, [b'0'..=b'9', later @ ..]) = (state, rest) {
        (rest, state) = (skip_digits(later), Fraction);
    }
    if let (Zero | Integer | Fraction, [b'e' | b'E', later @ ..]) = (state, rest) {
        (rest, state) = (later, E);
    }
    if let (E, [b'+' | b'-', later @ ..]) = (state, rest) {
        (rest, state) = (later, ExponentSign);
    }
    if let (E | ExponentSign | Exponent, [b'0'..=b'9', later @ ..]) = (state, rest) {
        (rest, state) = (skip_digits(later), Exponent);
    }
    (rest, state)
}

/// What follows the number at the start of `rest`.
#[inline(always)]
pub(crate) fn skip(rest: &[u8]) -> Option<&[u8]> {
    #[inline(never)]
    fn skip_any(number: &[u8]) -> Option<&[u8]> {
        let (rest, state) = scan(number, State::Start);
        state.is_whole().then_some(rest)
    }
    // Most numbers are digits alone.
    let after_digits = match rest {
        [b'0', later @ ..] => later,
        [b'1'..=b'9', later @ ..] => skip_digits(later),
        _ => return skip_any(rest),
    };
    // A comma or a closing bracket, in one test.
    let ends_value = after_digits.first().is_some_and(|&byte| (byte == b',') | (byte | 0x20 == b'}'));
    if ends_value { Some(after_digits) } else { skip_any(rest) }
}

const ONES: u64 = u64::MAX / 255;

/// The values of eight bytes as digits, and how many of them are digits before one is not. The length of a number
/// cannot be predicted, so this does not branch on it.
#[inline(always)]
fn leading_digits(word: &[u8; 8]) -> (u64, usize) {
    // A byte's top bit ends up set unless it is a digit. A carry spoils only bytes after one that is not.
    let values = u64::from_le_bytes(*word) ^ (ONES * 0x30);
    (values, ((values.wrapping_add(ONES * 0x76) | values) & (ONES * 0x80)).trailing_zeros() as usize / 8)
}

#[inline(always)]
fn skip_digits(mut rest: &[u8]) -> &[u8] {
    while let Some((word, later)) = rest.split_first_chunk() {
        match leading_digits(word).1 {
            8 => rest = later,
            len => return &rest[len..],
        }
    }
    while let [b'0'..=b'9', later @ ..] = rest {
        rest = later;
    }
    rest
}

/// The value of the plain count at the start of `text`, if that is what stands there, and what follows it.
#[inline(always)]
pub(crate) fn count(text: &[u8]) -> Option<(i64, &[u8])> {
    let (value, len) = match text.first_chunk().map(leading_digits) {
        Some((values, len @ 1..8)) => {
            // Neighbouring digits join into pairs, the pairs into fours, and those into the value.
            let pairs = (values << (64 - 8 * len)).wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
            let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
            ((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64, len)
        }
        _ => {
            let digits = text.iter().take(18).take_while(|byte| byte.is_ascii_digit());
            digits.fold((0, 0), |(value, len), digit| (value * 10 + i64::from(digit - b'0'), len + 1))
        }
    };
    let is_plain = (len == 1) | ((len > 1) & (text.first() != Some(&b'0')));
    let rest = &text[len..];
    (is_plain && matches!(rest, [0..=b',' | b']' | b'}', ..])).then_some((value, rest))
}

/// The value of an index or a count, which servers also write as `3.0`. It saturates.
#[cold]
pub(crate) fn integer(text: &[u8]) -> Option<i64> {
    let text = core::str::from_utf8(text).ok()?;
    text.parse().ok().or_else(|| text.parse().ok().map(|float: f64| float as i64))
}
