//! The adapter over `io::Read`.

use alloc::{boxed::Box, vec};
use core::{fmt, iter::FusedIterator};
use std::io::{self, Read};

use super::{Failure, Pump, Step, Update};
use crate::Decoder;

/// The events of a response and then its turn, from [`Decoder::read`].
#[must_use = "iterators do nothing until they are advanced"]
pub struct ReadUpdates<R> {
    reader: R,
    buffer: Box<[u8]>,
    pump: Pump,
}

impl Decoder {
    /// Decodes what `reader` gives. The iterator yields each event, then the turn or a failure, and reads no
    /// further once the response has ended. The reader needs no buffer. Any error but `Interrupted` is final, so pass
    /// the bytes of a non-blocking source to [`feed`](Self::feed).
    ///
    /// ```
    /// use toolstream::{Decoder, Dialect, Update};
    ///
    /// let body: &[u8] = b"data: {\"choices\":[{\"delta\":{\"content\":\"Hi\"}}]}\n\ndata: [DONE]\n\n";
    /// for update in Decoder::new(Dialect::Chat).read(body) {
    ///     match update? {
    ///         Update::Event(event) => println!("{event:?}"),
    ///         Update::Turn(turn) => assert_eq!(turn.text(), "Hi"),
    ///     }
    /// }
    /// # Ok::<(), toolstream::Failure<std::io::Error>>(())
    /// ```
    pub fn read<R: Read>(self, reader: R) -> ReadUpdates<R> {
        ReadUpdates { reader, buffer: vec![0; 16 * 1024].into(), pump: Pump::new(self) }
    }
}

impl<R: Read> Iterator for ReadUpdates<R> {
    type Item = Result<Update, Failure<io::Error>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Step::Yield(item) = self.pump.step() {
                return item;
            }
            match self.reader.read(&mut self.buffer) {
                Ok(0) => self.pump.feed(Decoder::end_input),
                Ok(len) => self.pump.feed(|decoder| decoder.feed_bytes(&self.buffer[..len])),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return self.pump.fail(error),
            }
        }
    }
}

impl<R: Read> FusedIterator for ReadUpdates<R> {}

impl<R> fmt::Debug for ReadUpdates<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReadUpdates").field("decoder", &self.pump.decoder).finish_non_exhaustive()
    }
}
