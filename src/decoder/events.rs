//! Makes events of the assembler's records, as the caller asks for them.

use alloc::borrow::Cow;
use core::{fmt, iter::FusedIterator, mem};

use super::{outcome::State, pipeline::Pipeline};
use crate::{assemble::Record, buffer::KEEP_BYTES, error::Error, event::Event};

/// The events of one call to [`Decoder::feed`](crate::Decoder::feed). An error, if there is one, comes last.
#[derive(Clone)]
pub struct Events<'a> {
    pipeline: &'a Pipeline,
    records: Cow<'a, [Record]>,
    next: usize,
    /// The records and the error.
    len: usize,
}

impl<'a> Events<'a> {
    #[inline(always)]
    pub(super) fn new(pipeline: &'a mut Pipeline) -> Self {
        let records = &mut pipeline.assembler.records;
        let len = records.len() + usize::from(matches!(pipeline.state, State::Failed(_)));
        // The queue of a huge chunk goes with its iterator, and is freed with it.
        let oversized = (records.capacity() > KEEP_BYTES / size_of::<Record>()).then(|| mem::take(records));
        let records = oversized.map_or(Cow::Borrowed(&pipeline.assembler.records[..]), Cow::Owned);
        Self { records, next: 0, len, pipeline }
    }
}

/// The event of `record`, or else the error.
#[inline(never)]
fn rare_item<'a>(pipeline: &'a Pipeline, record: Option<&Record>) -> Option<Result<Event<'a>, Error>> {
    match (record, &pipeline.state) {
        (Some(&record), _) => pipeline.assembler.event(record).map(Ok),
        (None, State::Failed(error)) => Some(Err(error.clone())),
        (None, _) => None,
    }
}

/// The event at `place` in the queue, with its own copy of the text.
#[cfg(any(feature = "std", feature = "stream"))]
#[inline(always)]
pub(super) fn owned(pipeline: &Pipeline, place: usize) -> Option<Event<'static>> {
    #[inline(never)]
    fn rare(pipeline: &Pipeline, record: Record) -> Option<Event<'static>> {
        pipeline.assembler.event(record).map(Event::into_owned)
    }
    match *pipeline.assembler.records.get(place)? {
        Record::Fragment { part, start, end } => Some(pipeline.assembler.fragment(part, start, end).into_owned()),
        record => rare(pipeline, record),
    }
}

impl<'a> Iterator for Events<'a> {
    type Item = Result<Event<'a>, Error>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.next == self.len {
            return None;
        }
        self.next += 1;
        match self.records.get(self.next - 1) {
            Some(&Record::Fragment { part, start, end }) => {
                Some(Ok(self.pipeline.assembler.fragment(part, start, end)))
            }
            record => rare_item(self.pipeline, record),
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len - self.next, Some(self.len - self.next))
    }
}

impl ExactSizeIterator for Events<'_> {}

impl FusedIterator for Events<'_> {}

impl fmt::Debug for Events<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
