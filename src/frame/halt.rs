//! Why framing stops, with what an error needs to say so.

use alloc::{boxed::Box, format, string::String};

use crate::json::{self, text::lossy};

pub(super) const EXCERPT_BYTES: usize = 160;

/// Why nothing more is to be read.
#[derive(Debug)]
pub(crate) enum Halt {
    /// The sink has failed, and knows why.
    Sink,
    /// The input or the response is over.
    Eof,
    /// `[DONE]`
    Done,
    /// The framing says that `body` is an error, of the named kind.
    Provider(Box<Report>),
    Malformed(Box<Malformed>),
    /// The input ends inside an event.
    Cut,
    TooLarge,
    TooDeep,
}

#[derive(Debug)]
pub(crate) struct Report {
    pub(crate) kind: Option<String>,
    pub(crate) body: String,
}

#[derive(Debug)]
pub(crate) struct Malformed {
    pub(crate) cause: String,
    pub(crate) offset: u64,
    pub(crate) excerpt: String,
}

pub(crate) fn excerpt(bytes: &[u8]) -> String {
    lossy(&bytes[..bytes.len().min(EXCERPT_BYTES)]).into()
}

impl Halt {
    #[cold]
    pub(super) fn provider(kind: Option<&[u8]>, body: &[u8]) -> Self {
        Self::Provider(Box::new(Report { kind: kind.map(|kind| lossy(kind).into()), body: lossy(body).into() }))
    }

    #[cold]
    pub(super) fn malformed(cause: &str, offset: u64, bytes: &[u8]) -> Self {
        Self::Malformed(Box::new(Malformed { cause: cause.into(), offset, excerpt: excerpt(bytes) }))
    }

    /// For a `fault` in `data`, which starts at `offset`. The excerpt ends at the fault: what follows it may not
    /// have arrived.
    #[cold]
    pub(super) fn bad_json(fault: json::Error, data: &[u8], offset: u64) -> Self {
        if fault.kind == json::ErrorKind::TooDeep {
            return Self::TooDeep;
        }
        let end = data.len().min(fault.offset + 1);
        let shown = &data[end.saturating_sub(EXCERPT_BYTES)..end];
        Self::malformed(&format!("{}", fault.kind), offset + fault.offset as u64, shown)
    }
}
