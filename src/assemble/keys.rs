//! Finds a part by its wire index or by an id. An index is a key: a huge one costs no more than a small one.

use alloc::{boxed::Box, collections::BTreeMap, vec::Vec};
use core::mem;

use crate::{hint::rarely, json::scan::chunk_at, turn::Lane};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    scope: u64,
    value: u64,
}

impl Key {
    #[inline(always)]
    fn new(choice: u32, space: u8, value: u64) -> Self {
        Self { scope: u64::from(choice) << 8 | u64::from(space), value }
    }

    /// As `==`, with one branch.
    #[inline(always)]
    fn is(self, other: Self) -> bool {
        (self.scope ^ other.scope) | (self.value ^ other.value) == 0
    }

    fn place(self) -> usize {
        self.value.try_into().unwrap_or(usize::MAX)
    }

    #[inline(always)]
    pub(super) fn index(choice: u32, lane: Lane, index: i64) -> Self {
        Self::new(choice, space(lane), index as u64)
    }

    /// The first call in the turn to have an id.
    pub(super) fn call_id(id: u64) -> Self {
        Self::new(0, 8, id)
    }

    /// A later call with that id: the latest in its choice or, with `index`, the latest at that index.
    pub(super) fn duplicate_id(choice: u32, id: u64, index: Option<i64>) -> Self {
        Self::new(choice, 9, index.map_or(id, |index| hash(id, &index.to_le_bytes())))
    }

    pub(super) fn item_id(id: u64) -> Self {
        Self::new(0, 10, id)
    }
}

/// Calls and other blocks share their indexes, since a fragment does not say which of them it is for.
#[inline(always)]
pub(super) fn space(lane: Lane) -> u8 {
    (lane as u8).min(Lane::Call as u8)
}

/// A map whose newest keys, which are nearly always the ones in use, need no allocation and no search.
#[derive(Debug)]
pub(super) struct Keys {
    newest: [(Key, u32); NEWEST],
    /// How many keys have entered there, which tells whose turn it is to give way.
    entered: usize,
    older: Option<Box<Older>>,
}

const NEWEST: usize = 4;

#[derive(Debug, Default)]
struct Older {
    /// Keys whose values count up from zero, as indexes mostly do: each one's scope and part, by value.
    counted: Vec<(u64, u32)>,
    scattered: BTreeMap<Key, u32>,
}

impl Keys {
    pub(super) const fn new() -> Self {
        Self { newest: [(Key { scope: 0, value: 0 }, 0); NEWEST], entered: 0, older: None }
    }

    #[inline(always)]
    fn place_of(&self, key: Key) -> Option<usize> {
        self.newest[..self.entered.min(NEWEST)].iter().position(|(known, _)| known.is(key))
    }

    #[inline(always)]
    pub(super) fn get(&self, key: Key) -> Option<u32> {
        self.place_of(key).map(|place| self.newest[place].1).or_else(|| self.older.as_ref()?.get(key))
    }

    /// An estimate, which never goes down.
    #[inline]
    pub(super) fn heap_bytes(&self) -> usize {
        self.older.as_ref().map_or(0, |older| older.counted.len() + older.scattered.len()) * 2 * size_of::<(Key, u32)>()
    }

    #[inline]
    pub(super) fn insert(&mut self, key: Key, part: u32) {
        if let Some(place) = self.place_of(key) {
            self.newest[place].1 = part;
            return;
        }
        let (oldest, its_part) = mem::replace(&mut self.newest[self.entered % NEWEST], (key, part));
        self.entered += 1;
        if rarely(self.entered > NEWEST) {
            self.older.get_or_insert_default().insert(oldest, its_part);
        }
    }
}

impl Older {
    #[inline(never)]
    fn get(&self, key: Key) -> Option<u32> {
        match self.counted.get(key.place()) {
            Some(&(scope, part)) if scope == key.scope => Some(part),
            _ => self.scattered.get(&key).copied(),
        }
    }

    #[inline(never)]
    fn insert(&mut self, key: Key, part: u32) {
        let is_next = key.place() == self.counted.len();
        match self.counted.get_mut(key.place()) {
            Some((scope, old)) if *scope == key.scope => *old = part,
            None if is_next => self.counted.push((key.scope, part)),
            _ => _ = self.scattered.insert(key, part),
        }
    }
}

/// Mixes `bytes` into `seed`. It need not resist an attacker: a server that makes two ids collide gains only
/// what it would by sending one id twice.
pub(super) fn hash(seed: u64, bytes: &[u8]) -> u64 {
    let word_at = |at| chunk_at(bytes, at).map_or(0, |&word| u64::from_le_bytes(word));
    let mix = |state: u64, first: u64, second: u64| {
        let product = u128::from(state ^ first ^ 0x2545_f491_4f6c_dd1d) * u128::from(second ^ 0x9e37_79b9_7f4a_7c15);
        product as u64 ^ (product >> 64) as u64
    };
    let state = mix(seed, bytes.len() as u64, 0);
    match bytes.len().checked_sub(16) {
        Some(last) => {
            (0..last).step_by(16).chain([last]).fold(state, |state, at| mix(state, word_at(at), word_at(at + 8)))
        }
        None if bytes.len() >= 8 => mix(state, word_at(0), word_at(bytes.len() - 8)),
        None => mix(state, bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)), 0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_part_of_each_key_is_found_wherever_it_is_kept() {
        let (mut keys, mut model) = (Keys::new(), BTreeMap::new());
        for part in 0..3000_u32 {
            let random = hash(0, &part.to_le_bytes());
            let next = i64::from(part / 4);
            let index = [next, next, (random >> 8) as i64 % (next + 9), -next][random as usize % 4];
            let key = Key::index(u32::from(random >> 60 == 0), Lane::Call, index);
            assert_eq!(keys.get(key), model.insert(key, part));
            keys.insert(key, part);
        }
        assert!(model.iter().all(|(&key, &part)| keys.get(key) == Some(part)));
        assert!(keys.older.is_some_and(|older| older.counted.len() > 4 && older.scattered.len() > 4));
    }
}
