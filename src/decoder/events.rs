//! Makes events of the assembler's records, as the caller asks for them.

use alloc::borrow::Cow;
use core::{fmt, hint::cold_path, iter::FusedIterator, mem};

use super::{outcome::State, pipeline::Pipeline};
use crate::{assemble::Record, buffer::KEEP_BYTES, error::Error, event::Event, hint::mostly};

/// The events of one call to [`Decoder::feed`](crate::Decoder::feed). An error, if there is one, comes last.
#[derive(Clone)]
pub struct Events<'a> {
    pipeline: &'a Pipeline,
    records: Cow<'a, [Record]>,
    next: usize,
}

impl<'a> Events<'a> {
    #[inline(always)]
    pub(super) fn new(pipeline: &'a mut Pipeline) -> Self {
        let records = &mut pipeline.assembler.records;
        // The queue of a huge chunk goes with its iterator, and is freed with it.
        let oversized = (!mostly(records.capacity() <= KEEP_BYTES / size_of::<Record>())).then(|| mem::take(records));
        let records = oversized.map_or(Cow::Borrowed(&pipeline.assembler.records[..]), Cow::Owned);
        Self { records, next: 0, pipeline }
    }
}

/// Sets `item` to the error, or to an event other than a fragment. Returning it would cost each fragment a copy.
#[inline(never)]
fn rare_item<'a>(pipeline: &'a Pipeline, record: &Record, item: &mut Option<Result<Event<'a>, Error>>) {
    match (record, &pipeline.state) {
        (Record::Failure, State::Failed(error)) => *item = Some(Err(error.clone())),
        _ => _ = pipeline.assembler.event(*record, |event| *item = Some(Ok(event))),
    }
}

/// The event at `place` in the queue, with its own copy of the text. The error is not one.
#[cfg(any(feature = "std", feature = "stream"))]
#[inline(always)]
pub(super) fn owned(pipeline: &Pipeline, place: usize) -> Option<Event<'static>> {
    #[inline(never)]
    fn rare(pipeline: &Pipeline, record: Record) -> Option<Event<'static>> {
        pipeline.assembler.event(record, Event::into_owned)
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
        let record = self.records.get(self.next)?;
        self.next += 1;
        match *record {
            Record::Fragment { part, start, end } => Some(Ok(self.pipeline.assembler.fragment(part, start, end))),
            _ => {
                cold_path();
                let mut item = None;
                rare_item(self.pipeline, record, &mut item);
                item
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.records[self.next..].iter().size_hint()
    }
}

impl ExactSizeIterator for Events<'_> {}

impl FusedIterator for Events<'_> {}

impl fmt::Debug for Events<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
