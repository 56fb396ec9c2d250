//! The public decoder: a framer, and the pipeline that it feeds.

mod events;
mod outcome;
mod pipeline;
#[cfg(test)]
mod tests;

use core::{fmt, mem};

pub use events::Events;
use {outcome::State, pipeline::Pipeline};

use crate::{
    error::Error,
    frame::{Framer, Halt},
    hint::mostly,
    limits::Limits,
    turn::{Dialect, Turn},
};

/// Turns the bytes of one response into [`Event`](crate::Event)s and a [`Turn`].
///
/// It takes a stream, a whole reply or an error body, in any chunking, and does no I/O.
///
/// ```
/// use toolstream::{Decoder, Dialect, Event};
///
/// let chunks = [r#"data: {"choices":[{"delta":{"content":"Hel"#, "lo\"}}]}\n\ndata: [DONE]\n\n"];
/// let mut decoder = Decoder::new(Dialect::Chat);
/// for chunk in chunks {
///     for event in decoder.feed(chunk.as_bytes()) {
///         if let Event::Text { text, .. } = event? {
///             print!("{text}");
///         }
///     }
/// }
/// assert_eq!(decoder.finish()?.text(), "Hello");
/// # Ok::<(), toolstream::Error>(())
/// ```
pub struct Decoder {
    framer: Framer,
    pipeline: Pipeline,
}

impl Decoder {
    /// A decoder for one response in `dialect`. It allocates nothing yet.
    #[inline]
    pub const fn new(dialect: Dialect) -> Self {
        // One copy of a constant is quicker than setting each field.
        let mut decoder = const { Self { framer: Framer::new(), pipeline: Pipeline::new() } };
        decoder.pipeline.assembler.dialect = dialect;
        decoder
    }

    /// A decoder that recognises the dialect from the first payload that is particular to one.
    /// An error body, which may have none, is read as [`Dialect::Chat`].
    ///
    /// ```
    /// use toolstream::{Decoder, Dialect};
    ///
    /// let turn = Decoder::detecting().decode(br#"{"message":{"content":"Hi"},"done":true}"#)?;
    /// assert_eq!(turn.dialect(), Dialect::Ollama);
    /// # Ok::<(), toolstream::Error>(())
    /// ```
    pub const fn detecting() -> Self {
        let mut decoder = Self::new(Dialect::Chat);
        decoder.pipeline.is_detecting = true;
        decoder
    }

    /// Sets the limits. Like the other settings, it belongs before the first `feed`.
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.pipeline.assembler.limits = limits.clamped();
        self
    }

    /// Mixes `seed` into the ids that are made for calls without one. Pass the turn's number if your server sends
    /// neither a response id nor a timestamp, so that the same call gets another id in another turn.
    #[must_use]
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.pipeline.assembler.seed = seed;
        self
    }

    /// Whether to report each payload as an [`Event::Payload`](crate::Event::Payload), at the cost of a copy.
    /// Off by default.
    #[must_use]
    pub fn with_payloads(mut self, is_on: bool) -> Self {
        self.pipeline.reports_payloads = is_on;
        self
    }

    /// Whether to match events against those before them. On by default. It changes only the speed, so turn it
    /// off only to measure or test that.
    #[must_use]
    pub fn with_fast_path(mut self, is_on: bool) -> Self {
        self.pipeline.uses_fast_path = is_on;
        self
    }

    /// Takes the next bytes of the body, and returns the events that they complete.
    ///
    /// All the work is done before it returns: dropping the iterator loses nothing from the turn. After an error
    /// there are no more events, and each later call gives that error again. Bytes after the end are ignored.
    #[inline]
    pub fn feed(&mut self, chunk: &[u8]) -> Events<'_> {
        self.events_of(|decoder| decoder.feed_bytes(chunk))
    }

    /// Adds to the queue of events.
    // Its steps are not inlined, so that they are compiled once, here, whatever the caller's profile.
    #[inline(always)]
    pub(crate) fn feed_bytes(&mut self, mut rest: &[u8]) {
        self.framer.begin_chunk(rest.len());
        loop {
            if self.pipeline.streak.is_some() && self.framer.is_between_events() {
                rest = self.pipeline.follow_streak(rest);
                if rest.is_empty() {
                    break;
                }
            }
            rest = if self.framer.is_between_events() { self.take_event(rest) } else { self.read_on(rest) };
            if rest.is_empty() {
                break;
            }
        }
    }

    #[inline(never)]
    fn take_event<'a>(&mut self, rest: &'a [u8]) -> &'a [u8] {
        self.run(
            #[inline(always)]
            |framer, pipeline| framer.take_event(rest, pipeline),
        )
    }

    #[inline(never)]
    fn read_on<'a>(&mut self, rest: &'a [u8]) -> &'a [u8] {
        self.run(
            #[inline(always)]
            |framer, pipeline| framer.read_on(rest, pipeline),
        )
    }

    /// Takes one payload, from a host that has its own SSE or WebSocket layer: an event's data, `[DONE]` included.
    /// A Bedrock event goes under its name, as in `{"messageStop": {…}}`.
    ///
    /// ```
    /// use toolstream::{Decoder, Dialect};
    ///
    /// let mut decoder = Decoder::new(Dialect::Chat);
    /// for data in [r#"{"choices":[{"delta":{"content":"Hi"}}]}"#, "[DONE]"] {
    ///     decoder.feed_payload(data.as_bytes());
    /// }
    /// assert_eq!(decoder.finish()?.text(), "Hi");
    /// # Ok::<(), toolstream::Error>(())
    /// ```
    #[inline]
    pub fn feed_payload(&mut self, payload: &[u8]) -> Events<'_> {
        self.events_of(|decoder| decoder.feed_one(payload))
    }

    #[inline(never)]
    fn feed_one(&mut self, payload: &[u8]) {
        self.run(
            #[inline(always)]
            |framer, pipeline| framer.feed_payload(payload, pipeline),
        );
    }

    /// Says that the input is over, and returns the events that only this releases: those of a stream with no end
    /// marker, as Gemini's and a whole chat reply are, or the error of one that was cut.
    pub fn feed_eof(&mut self) -> Events<'_> {
        self.events_of(Self::end_input)
    }

    pub(crate) fn end_input(&mut self) {
        self.run::<()>(|framer, pipeline| framer.feed_eof(pipeline).and(Err(Halt::Eof)));
    }

    /// Whether the response has ended or failed, so that more input would change nothing.
    pub fn is_done(&self) -> bool {
        !matches!(self.pipeline.state, State::Reading)
    }

    /// The dialect, once the input has shown it.
    pub fn dialect(&self) -> Option<Dialect> {
        self.pipeline.is_recognised.then_some(self.pipeline.assembler.dialect)
    }

    /// Ends the input, and returns the turn.
    ///
    /// # Errors
    ///
    /// The response did not really end, or failed. The error carries the [partial turn](Error::partial_turn).
    pub fn finish(mut self) -> Result<Turn, Error> {
        self.take_outcome()
    }

    #[inline(always)]
    fn take_outcome(&mut self) -> Result<Turn, Error> {
        self.end_input();
        let turn = self.pipeline.assembler.take_turn();
        match mem::replace(&mut self.pipeline.state, State::Complete) {
            State::Failed(error) => Err(error.with_partial(turn)),
            State::Reading | State::Complete => Ok(turn),
        }
    }

    /// Gives up on the response, as when its connection fails, and returns what had arrived. Nothing counts as a
    /// clean end, so a call is good only if its own text shows that it is whole.
    pub fn abandon(mut self) -> Turn {
        self.run::<()>(|_, _| Err(Halt::Cut));
        self.pipeline.assembler.take_turn()
    }

    /// Decodes a body that is all in memory: [`feed`](Self::feed), then [`finish`](Self::finish).
    ///
    /// # Errors
    ///
    /// As `finish`.
    pub fn decode(mut self, body: &[u8]) -> Result<Turn, Error> {
        self.feed_bytes(body);
        self.take_outcome()
    }

    #[inline(always)]
    fn run<T: Default>(&mut self, step: impl FnOnce(&mut Framer, &mut Pipeline) -> Result<T, Halt>) -> T {
        if mostly(!self.is_done()) {
            match step(&mut self.framer, &mut self.pipeline) {
                Ok(rest) => return rest,
                Err(halt) => self.pipeline.halt(halt),
            }
        }
        self.framer.clear();
        self.pipeline.queue_failure();
        T::default()
    }

    #[inline(always)]
    fn events_of(&mut self, feed: impl FnOnce(&mut Self)) -> Events<'_> {
        self.pipeline.assembler.clear_events();
        feed(self);
        Events::new(&mut self.pipeline)
    }
}

/// For the adapters, which cannot keep a borrow from one event to the next.
#[cfg(any(feature = "std", feature = "stream"))]
impl Decoder {
    #[inline(always)]
    pub(crate) fn queued_event(&self, place: usize) -> Option<crate::Event<'static>> {
        events::owned(&self.pipeline, place)
    }

    #[inline(always)]
    pub(crate) fn clear_queue(&mut self) {
        self.pipeline.assembler.clear_events();
        crate::buffer::reset(&mut self.pipeline.assembler.records);
    }
}

impl fmt::Debug for Decoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (dialect, state) = (self.pipeline.assembler.dialect, &self.pipeline.state);
        f.debug_struct("Decoder").field("dialect", &dialect).field("state", state).finish_non_exhaustive()
    }
}

impl Dialect {
    /// The dialect of a body, from as much of its start as you have. `None` if that does not show it yet, or is
    /// an error body that any provider could have sent. [`Decoder::detecting`] does the same while it decodes.
    ///
    /// ```
    /// use toolstream::Dialect;
    ///
    /// assert_eq!(Dialect::detect(b"data: {\"type\":\"message_start\"}\n\n"), Some(Dialect::Anthropic));
    /// assert_eq!(Dialect::detect(b": waiting\n\n"), None);
    /// ```
    pub fn detect(start_of_body: &[u8]) -> Option<Self> {
        let mut decoder = Decoder::detecting();
        for chunk in start_of_body.chunks(4096) {
            decoder.feed(chunk);
            if decoder.dialect().is_some() {
                break;
            }
        }
        decoder.feed_eof();
        decoder.dialect()
    }
}
