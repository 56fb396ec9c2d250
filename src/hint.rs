//! Tells the compiler which way a branch mostly goes, so that the usual path is laid out in one piece.

/// Marks the path that calls it as rare.
#[cold]
#[inline(always)]
pub(crate) fn rare() {}

/// `condition`, which is mostly true.
#[inline(always)]
pub(crate) fn mostly(condition: bool) -> bool {
    if condition {
        true
    } else {
        rare();
        false
    }
}

/// `condition`, which is mostly false.
#[inline(always)]
pub(crate) fn rarely(condition: bool) -> bool {
    if condition {
        rare();
        true
    } else {
        false
    }
}
