//! Cuts input into pieces. The choices come from a hash of the input, so that any plain file is a valid seed.

use std::iter;

use fastrand::Rng;

pub fn rng_for(input: &[u8]) -> Rng {
    Rng::with_seed(crc32fast::hash(input).into())
}

/// `bytes` in chunks, some of them empty.
pub fn chunks<'a>(mut bytes: &'a [u8], rng: &mut Rng) -> Vec<&'a [u8]> {
    let longest = [1, 3, 9, 40, 300, 2000][rng.usize(..6)];
    let next = || {
        let len = if rng.u8(..32) == 0 { 0 } else { rng.usize(1..=longest) };
        (!bytes.is_empty()).then(|| bytes.split_off(..len.min(bytes.len())))?
    };
    iter::from_fn(next).collect()
}

/// `text` in fragments that end between characters.
pub fn fragments<'a>(text: &'a str, rng: &mut Rng) -> Vec<&'a str> {
    let (mut fragments, mut start, mut end) = (Vec::new(), 0, 0);
    for chunk in chunks(text.as_bytes(), rng) {
        end += chunk.len();
        if let Some(fragment) = text.get(start..end) {
            fragments.push(fragment);
            start = end;
        }
    }
    fragments
}
