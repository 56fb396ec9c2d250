//! The adapter over an async `Stream` of bytes.

use alloc::boxed::Box;
use core::{
    fmt,
    pin::Pin,
    task::{Context, Poll, ready},
};

use bytes::Buf;
use futures_core::{FusedStream, Stream};

use super::{Failure, Pump, Step, Update};
use crate::Decoder;

/// The events of a response and then its turn, from [`Decoder::stream`].
///
/// It is `Unpin`, and `Send` exactly when its input is. A cancelled poll loses nothing.
#[must_use = "streams do nothing until they are polled"]
pub struct StreamUpdates<S> {
    input: Pin<Box<S>>,
    pump: Pump,
}

impl Decoder {
    /// Decodes a stream of bytes, such as reqwest's `bytes_stream()`. The result yields each event, then the turn
    /// or a failure, and polls no further once the response has ended. It spawns nothing.
    ///
    /// ```
    /// use futures::{StreamExt, stream};
    /// use toolstream::{Decoder, Dialect, Update};
    ///
    /// # futures::executor::block_on(async {
    /// let chunks: [&[u8]; 2] = [b"data: {\"choices\":[{\"delta\":{\"content\":\"Hi\"}}]}\n\n", b"data: [DONE]\n\n"];
    /// let mut updates = Decoder::new(Dialect::Chat).stream(stream::iter(chunks.map(std::io::Result::Ok)));
    /// while let Some(update) = updates.next().await {
    ///     match update? {
    ///         Update::Event(event) => println!("{event:?}"),
    ///         Update::Turn(turn) => assert_eq!(turn.text(), "Hi"),
    ///     }
    /// }
    /// # Ok::<(), toolstream::Failure<std::io::Error>>(())
    /// # }).unwrap();
    /// ```
    pub fn stream<S, B, E>(self, input: S) -> StreamUpdates<S>
    where
        S: Stream<Item = Result<B, E>>,
        B: Buf,
    {
        StreamUpdates { input: Box::pin(input), pump: Pump::new(self) }
    }
}

impl<S, B, E> Stream for StreamUpdates<S>
where
    S: Stream<Item = Result<B, E>>,
    B: Buf,
{
    type Item = Result<Update, Failure<E>>;

    #[inline]
    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let Self { input, pump } = self.get_mut();
        loop {
            if let Step::Yield(item) = pump.step() {
                return Poll::Ready(item);
            }
            match ready!(input.as_mut().poll_next(context)) {
                None => pump.feed(Decoder::end_input),
                Some(Err(error)) => return Poll::Ready(pump.fail(error)),
                Some(Ok(mut bytes)) => {
                    while bytes.has_remaining() {
                        pump.feed(|decoder| decoder.feed_bytes(bytes.chunk()));
                        bytes.advance(bytes.chunk().len());
                    }
                }
            }
        }
    }
}

impl<S, B, E> FusedStream for StreamUpdates<S>
where
    S: Stream<Item = Result<B, E>>,
    B: Buf,
{
    fn is_terminated(&self) -> bool {
        self.pump.decoder.is_none()
    }
}

impl<S> fmt::Debug for StreamUpdates<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StreamUpdates").field("decoder", &self.pump.decoder).finish_non_exhaustive()
    }
}
