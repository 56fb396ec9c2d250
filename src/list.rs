//! A list whose first few items need no allocation.

use core::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use crate::hint::mostly;

/// A `SmallVec` that tells the compiler how seldom it spills. Left alone, each use would jump over that case.
#[derive(Debug)]
pub(crate) struct List<T, const N: usize>(SmallVec<T, N>);

impl<T, const N: usize> List<T, N> {
    #[inline(always)]
    pub(crate) const fn new() -> Self {
        Self(SmallVec::new())
    }

    /// Whether a push would need no allocation.
    #[inline(always)]
    pub(crate) fn has_inline_room(&self) -> bool {
        mostly(!self.0.spilled() && self.0.len() < N)
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, item: T) {
        self.0.push(item);
    }

    #[inline(always)]
    pub(crate) fn insert(&mut self, place: usize, item: T) {
        self.0.insert(place, item);
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.0.truncate(len);
    }

    #[cold]
    #[inline(never)]
    fn spilled(&self) -> &[T] {
        &self.0
    }

    #[cold]
    #[inline(never)]
    fn spilled_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T, const N: usize> Deref for List<T, N> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        if self.0.spilled() { self.spilled() } else { &self.0 }
    }
}

impl<T, const N: usize> DerefMut for List<T, N> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        if self.0.spilled() { self.spilled_mut() } else { &mut self.0 }
    }
}
