//! Tells the compiler which way a branch mostly goes, so that the usual path is laid out in one piece.

use core::hint::cold_path;

/// `condition`, which is mostly true.
#[inline(always)]
pub(crate) fn mostly(condition: bool) -> bool {
    if condition {
        true
    } else {
        cold_path();
        false
    }
}

/// `condition`, which is mostly false.
#[inline(always)]
pub(crate) fn rarely(condition: bool) -> bool {
    if condition {
        cold_path();
        true
    } else {
        false
    }
}
