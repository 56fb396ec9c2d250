//! The bytes that are timed.

use bytes::Bytes;
use toolstream::Dialect;

use crate::message::Message;

/// The most that one TLS record holds.
pub const BLOCK_BYTES: usize = 16 * 1024;

pub struct Workload {
    pub name: String,
    pub bodies: Vec<Body>,
    /// Real servers have quirks that a rival may get wrong.
    pub is_recorded: bool,
}

pub struct Body {
    pub dialect: Dialect,
    pub bytes: Bytes,
    /// One event a chunk, as a live connection delivers them.
    pub events: Vec<Bytes>,
    pub expected: Message,
}

impl Workload {
    pub fn generated(name: impl Into<String>, body: Body) -> Self {
        Self { name: name.into(), bodies: vec![body], is_recorded: false }
    }

    pub fn total_bytes(&self) -> usize {
        self.bodies.iter().map(|body| body.bytes.len()).sum()
    }
}

impl Body {
    pub fn new(dialect: Dialect, bytes: impl Into<Bytes>, expected: Message) -> Self {
        let bytes: Bytes = bytes.into();
        let (mut rest, mut events) = (bytes.clone(), Vec::new());
        while !rest.is_empty() {
            events.push(rest.split_to(first_event_len(dialect, &rest).clamp(1, rest.len())));
        }
        Self { dialect, bytes, events, expected }
    }

    pub fn by_event(&self) -> impl Iterator<Item = &[u8]> {
        self.events.iter().map(|event| &event[..])
    }

    pub fn by_block(&self) -> impl Iterator<Item = &[u8]> {
        self.bytes.chunks(BLOCK_BYTES)
    }

    /// What each line carries, found the cheapest way. It would not do for SSE at large.
    pub fn payloads(&self) -> impl Iterator<Item = &[u8]> {
        let mut line_start = 0;
        memchr::memchr_iter(b'\n', &self.bytes).filter_map(move |line_end| {
            let line = &self.bytes[line_start..line_end];
            line_start = line_end + 1;
            match line {
                [b'd', b'a', b't', b'a', b':', data @ ..] => Some(data.trim_ascii_start()),
                [b'{', ..] => Some(line),
                _ => None,
            }
        })
    }

    /// The payloads without `[DONE]`.
    pub fn objects(&self) -> impl Iterator<Item = &[u8]> {
        self.payloads().filter(|payload| payload.first() == Some(&b'{'))
    }
}

fn first_event_len(dialect: Dialect, bytes: &[u8]) -> usize {
    if dialect == Dialect::Bedrock {
        return bytes.first_chunk().map_or(bytes.len(), |len| u32::from_be_bytes(*len) as usize);
    }
    let is_bare_json = bytes.starts_with(b"{");
    let ends_event = |&end: &usize| is_bare_json || bytes[..end].ends_with(b"\n") || bytes[..end].ends_with(b"\n\r");
    memchr::memchr_iter(b'\n', bytes).find(ends_event).map_or(bytes.len(), |end| end + 1)
}
