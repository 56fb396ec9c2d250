//! How buffers grow and shrink, so that memory follows the input closely.

use alloc::{string::String, vec::Vec};
use core::mem;

use crate::hint::rarely;

/// A scratch buffer above this size is freed after use, so that one huge event pins nothing.
pub(crate) const KEEP_BYTES: usize = 16 * 1024;

/// The capacity for `needed` bytes. Small buffers grow in big steps for speed; big ones in small steps for memory.
fn capacity_for(needed: usize, capacity: usize) -> usize {
    needed.max(match capacity {
        0 => 128,
        1..0x4000 => capacity * 4,
        0x4000..0x10_0000 => capacity * 2,
        _ => capacity + capacity / 4,
    })
}

#[inline]
pub(crate) fn extend(buffer: &mut Vec<u8>, bytes: &[u8]) {
    if buffer.capacity() - buffer.len() < bytes.len() {
        buffer.reserve_exact(capacity_for(buffer.len() + bytes.len(), buffer.capacity()) - buffer.len());
    }
    buffer.extend_from_slice(bytes);
}

#[inline]
pub(crate) fn reserve(text: &mut String, additional: usize) {
    #[inline(never)]
    fn grow(text: &mut String, additional: usize) {
        let capacity = capacity_for(text.len() + additional, text.capacity());
        if text.len() > 256 {
            return text.reserve_exact(capacity - text.len());
        }
        // An allocator has small blocks at hand, but resizes them slowly.
        let old = mem::replace(text, String::with_capacity(capacity));
        if !old.is_empty() {
            text.push_str(&old);
        }
    }
    if rarely(text.capacity() - text.len() < additional) {
        grow(text, additional);
    }
}

/// `Vec::push`, laid out for a vector that has room.
#[inline(always)]
pub(crate) fn push<T>(list: &mut Vec<T>, item: T) {
    #[inline(never)]
    fn grow_and_push<T>(list: &mut Vec<T>, item: T) {
        list.push(item);
    }
    if rarely(list.len() == list.capacity()) { grow_and_push(list, item) } else { list.push(item) }
}

/// An empty vector, with the allocation of `used` if that is small.
#[inline]
pub(crate) fn recycle<T>(mut used: Vec<T>) -> Vec<T> {
    reset(&mut used);
    used
}

/// Empties `used`, and frees its allocation if that is large.
#[inline]
pub(crate) fn reset<T>(used: &mut Vec<T>) {
    used.clear();
    if used.capacity() * size_of::<T>() > KEEP_BYTES {
        *used = Vec::new();
    }
}

/// Empties `used`, and gives it room for `len` items. A new vector is cheaper than one that grows.
#[inline(always)]
pub(crate) fn renew<T>(used: &mut Vec<T>, len: usize) {
    used.clear();
    if used.capacity() < len {
        *used = Vec::with_capacity(len);
    }
}
