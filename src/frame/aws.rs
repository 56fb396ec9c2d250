//! The AWS event stream that Bedrock sends.
//!
//! A frame is its total length, its headers' length, a CRC-32 of those two, the headers, the payload, and a
//! CRC-32 of everything before it. Numbers are big-endian.

use alloc::vec::Vec;

use super::{Carrier, Frame, Halt, Input, Sink, deliver};
use crate::buffer::{extend, recycle};

pub(super) const UNKNOWN_BINARY: &str = "the body is binary, but not an AWS event stream";

const PRELUDE_BYTES: usize = 12;
const CRC_BYTES: usize = 4;
/// The format's own limit.
const MAX_HEADER_BYTES: usize = 128 * 1024;

#[derive(Debug, Default)]
pub(super) struct Framer {
    /// The start of a frame that a chunk cut.
    tail: Vec<u8>,
    /// The length of that frame, once its prelude is checked.
    frame_len: Option<usize>,
    /// Whether any prelude has shown that this is an event stream.
    is_confirmed: bool,
}

impl Framer {
    #[inline(never)]
    pub(super) fn feed(&mut self, input: &mut Input<'_>, sink: &mut impl Sink) -> Result<(), Halt> {
        while !input.rest.is_empty() {
            let offset = input.offset() - self.tail.len() as u64;
            let wanted = self.frame_len.unwrap_or(PRELUDE_BYTES);
            let mut tail = core::mem::take(&mut self.tail);
            let is_in_place = tail.is_empty() && input.rest.len() >= wanted;
            if !is_in_place {
                let taken = input.rest.len().min(wanted - tail.len());
                extend(&mut tail, &input.rest[..taken]);
                input.advance(taken);
            }
            match (if is_in_place { input.rest } else { &tail }.get(..wanted), self.frame_len) {
                (None, _) => {}
                (Some(prelude), None) => {
                    self.frame_len = Some(self.check_prelude(prelude, offset, sink.max_payload())?)
                }
                (Some(frame), Some(_)) => {
                    read_frame(frame, offset, sink)?;
                    input.advance(if is_in_place { wanted } else { 0 });
                    (self.frame_len, tail) = (None, recycle(tail));
                }
            }
            self.tail = tail;
        }
        Ok(())
    }

    pub(super) fn feed_eof(&self) -> Result<(), Halt> {
        match self.tail.first() {
            None => Ok(()),
            Some(&first) if first == 0 || self.is_confirmed => Err(Halt::Cut),
            Some(_) => Err(not_an_event_stream(&self.tail)),
        }
    }

    /// The frame's length.
    fn check_prelude(&mut self, prelude: &[u8], offset: u64, max_payload: usize) -> Result<usize, Halt> {
        if crc32fast::hash(&prelude[..8]) != number_at(prelude, 8) {
            return Err(match prelude[0] == 0 || self.is_confirmed {
                true => Halt::malformed("an AWS frame's prelude fails its CRC", offset, prelude),
                false => not_an_event_stream(prelude),
            });
        }
        self.is_confirmed = true;
        let (total, headers) = (number_at(prelude, 0) as usize, number_at(prelude, 4) as usize);
        match total.checked_sub(headers).and_then(|rest| rest.checked_sub(PRELUDE_BYTES + CRC_BYTES)) {
            None => Err(Halt::malformed("an AWS frame is shorter than its headers", offset, prelude)),
            Some(payload) if payload > max_payload => Err(Halt::TooLarge),
            Some(_) if headers > MAX_HEADER_BYTES => {
                Err(Halt::malformed("an AWS frame has over 128 KiB of headers", offset, prelude))
            }
            Some(_) => Ok(total),
        }
    }
}

fn not_an_event_stream(start: &[u8]) -> Halt {
    let cause = match start {
        [0x1f, 0x8b, ..] => "the body is gzip-compressed; decompress it first",
        [0x28, 0xb5, 0x2f, 0xfd, ..] => "the body is zstd-compressed; decompress it first",
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "the body is UTF-16; convert it to UTF-8 first",
        _ => UNKNOWN_BINARY,
    };
    Halt::malformed(cause, 0, start)
}

fn number_at(bytes: &[u8], at: usize) -> u32 {
    u32::from_be_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]])
}

fn read_frame(frame: &[u8], offset: u64, sink: &mut impl Sink) -> Result<(), Halt> {
    let checked = &frame[..frame.len() - CRC_BYTES];
    let (headers, data) = checked[PRELUDE_BYTES..].split_at(number_at(frame, 4) as usize);
    if crc32fast::hash(checked) != number_at(frame, checked.len()) {
        return Err(Halt::malformed("an AWS frame fails its CRC", offset, data));
    }
    let headers =
        Headers::read(headers).ok_or_else(|| Halt::malformed("invalid AWS frame headers", offset, headers))?;
    if headers.is_failure {
        return Err(Halt::provider(Some(headers.name), headers.message.unwrap_or(data)));
    }
    let offset = offset + (checked.len() - data.len()) as u64;
    deliver(Frame::exact(headers.name, data, Carrier::Event), offset, sink)?
        .map_err(|fault| Halt::bad_json(fault, data, offset))
}

#[derive(Default)]
struct Headers<'a> {
    name: &'a [u8],
    is_failure: bool,
    message: Option<&'a [u8]>,
}

impl<'a> Headers<'a> {
    fn read(mut bytes: &'a [u8]) -> Option<Self> {
        let mut headers = Self::default();
        while let Some((&name_len, rest)) = bytes.split_first() {
            let (name, rest) = rest.split_at_checked(name_len.into())?;
            let (value_len, rest) = match rest.split_first()? {
                (0 | 1, rest) => (0, rest),                                                   // true, false
                (2, rest) => (1, rest),                                                       // byte
                (3, rest) => (2, rest),                                                       // short
                (4, rest) => (4, rest),                                                       // integer
                (5 | 8, rest) => (8, rest),                                                   // long, timestamp
                (9, rest) => (16, rest),                                                      // UUID
                (6 | 7, [high, low, rest @ ..]) => (u16::from_be_bytes([*high, *low]), rest), // bytes, string
                _ => return None,
            };
            let (value, rest) = rest.split_at_checked(value_len.into())?;
            match name {
                b":event-type" | b":exception-type" | b":error-code" => headers.name = value,
                b":message-type" => headers.is_failure = value == b"exception" || value == b"error",
                b":error-message" => headers.message = Some(value),
                _ => {}
            }
            bytes = rest;
        }
        Some(headers)
    }
}
