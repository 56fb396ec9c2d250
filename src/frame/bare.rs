//! JSON objects with no framing: one reply, one object a line, or the elements of a streamed array.
//!
//! An object is mostly read in place. If the chunk ends inside it, its braces only say when to read it again:
//! every fault comes from the sink's reading, so it is the same in any chunking.

use alloc::vec::Vec;

use super::{Carrier, Envelope, Extent, Frame, Halt, Input, Sink};
use crate::{
    buffer::{extend, reset},
    json::{ErrorKind, braces::Braces, is_space},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Place {
    #[default]
    Start,
    BetweenValues,
    ArrayStart,
    AfterComma,
    AfterElement,
    AfterArray,
}

#[derive(Debug, Default)]
pub(super) struct Framer {
    place: Place,
    /// The start of an object that a chunk cut.
    tail: Vec<u8>,
    braces: Braces,
}

impl Framer {
    #[inline]
    pub(super) fn is_between_events(&self) -> bool {
        self.place == Place::BetweenValues && self.tail.is_empty()
    }

    #[inline(never)]
    pub(super) fn feed(&mut self, input: &mut Input<'_>, sink: &mut impl Sink) -> Result<(), Halt> {
        use Place::*;
        if !self.tail.is_empty() {
            self.continue_object(input, sink)?;
        }
        while let Some(&byte) = input.rest.first() {
            self.place = match (self.place, byte) {
                (Start | BetweenValues | ArrayStart | AfterComma, b'{') => {
                    // A reply may go on past its first chunk, and a read of all that would be wasted.
                    let may_be_cut = self.place == Start && !input.rest.trim_ascii_end().ends_with(b"}");
                    self.place = if matches!(self.place, Start | BetweenValues) { BetweenValues } else { AfterElement };
                    if may_be_cut {
                        self.continue_object(input, sink)?
                    } else {
                        self.start_object(input, sink)?
                    }
                    continue;
                }
                (Start, b'[') => ArrayStart,
                (AfterElement, b',') => AfterComma,
                (ArrayStart | AfterElement, b']') => AfterArray,
                (place, _) if is_space(byte) => place,
                _ => return Err(Halt::malformed("expected a JSON object", input.offset(), &[byte])),
            };
            input.advance(1);
            if self.is_between_events() && input.rest.first() == Some(&b'{') {
                break;
            }
        }
        Ok(())
    }

    pub(super) fn feed_eof(&mut self, input: &Input<'_>, sink: &mut impl Sink) -> Result<(), Halt> {
        if !self.tail.is_empty() {
            // Read it all the same: had it come in one chunk, it might have been refused as too deep.
            self.read_tail(input.end - self.tail.len() as u64, Halt::Cut, sink)?;
        }
        if self.is_between_events() || self.place == Place::AfterArray { Ok(()) } else { Err(Halt::Cut) }
    }

    fn frame<'a>(&self, data: &'a [u8], envelope: Option<Envelope<'a>>) -> Frame<'a> {
        let is_body = self.place == Place::BetweenValues;
        let carrier = if is_body { Carrier::Body } else { Carrier::Event };
        Frame { name: b"", data, extent: Extent::Open, carrier, envelope: envelope.filter(|_| is_body) }
    }

    fn start_object(&mut self, input: &mut Input<'_>, sink: &mut impl Sink) -> Result<(), Halt> {
        let data = &input.rest[..input.rest.len().min(sink.max_payload())];
        match sink.payload(&self.frame(data, Some(Envelope { opening: b"", name_start: 0 })))? {
            Ok(len) => input.advance(len),
            // Even a fault may be due to what has not arrived, such as a `type` that makes deep JSON an argument.
            Err(_) => self.continue_object(input, sink)?,
        }
        Ok(())
    }

    fn continue_object(&mut self, input: &mut Input<'_>, sink: &mut impl Sink) -> Result<(), Halt> {
        let offset = input.offset() - self.tail.len() as u64;
        let piece = &input.rest[..input.rest.len().min(sink.max_payload().saturating_sub(self.tail.len()))];
        let end = self.braces.find_end(piece);
        let taken = end.unwrap_or(piece.len());
        extend(&mut self.tail, &piece[..taken]);
        input.advance(taken);
        if end.is_none() && input.rest.is_empty() {
            return Ok(());
        }
        self.read_tail(offset, Halt::TooLarge, sink)
    }

    fn read_tail(&mut self, offset: u64, if_unfinished: Halt, sink: &mut impl Sink) -> Result<(), Halt> {
        match sink.payload(&self.frame(&self.tail, None))?.map_err(|fault| fault.diagnose(&self.tail)) {
            Ok(_) => {
                reset(&mut self.tail);
                self.braces = Braces::default();
                Ok(())
            }
            Err(fault) if fault.kind == ErrorKind::UnexpectedEnd => Err(if_unfinished),
            Err(fault) => Err(Halt::bad_json(fault, &self.tail, offset)),
        }
    }
}
