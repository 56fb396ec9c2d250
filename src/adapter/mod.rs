//! A decoder that pulls its own input: from a reader, or from an async stream.

#[cfg(feature = "std")]
mod read;
#[cfg(feature = "stream")]
mod stream;

use alloc::boxed::Box;
use core::fmt;

#[cfg(feature = "std")]
pub use read::ReadUpdates;
#[cfg(feature = "stream")]
pub use stream::StreamUpdates;

use crate::{Decoder, Error, Event, Turn};

/// What an adapter yields: each event, and last the turn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Update {
    /// An event, with its own copy of the text.
    Event(Event<'static>),
    /// The finished turn. Nothing follows it.
    Turn(Box<Turn>),
}

/// Why an adapter ended without a turn. `E` is the transport's error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure<E> {
    /// The input failed.
    Transport {
        /// Its error.
        error: E,
        /// What had arrived.
        partial: Box<Turn>,
    },
    /// The response failed, or was cut short.
    Decode(Error),
}

impl<E> Failure<E> {
    /// What had arrived.
    pub fn partial_turn(&self) -> Option<&Turn> {
        match self {
            Self::Transport { partial, .. } => Some(partial),
            Self::Decode(error) => error.partial_turn(),
        }
    }
}

impl<E> fmt::Display for Failure<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Transport { .. } => f.write_str("the transport failed before the response ended"),
            Self::Decode(error) => error.fmt(f),
        }
    }
}

impl<E: core::error::Error + 'static> core::error::Error for Failure<E> {
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        if let Self::Transport { error, .. } = self { Some(error) } else { None }
    }
}

/// All of an adapter's state, so that nothing lives in a poll that may be cancelled.
#[derive(Debug)]
struct Pump {
    /// Gone once the turn or a failure has been yielded.
    decoder: Option<Decoder>,
    /// How many events in the decoder's queue have been yielded.
    yielded: usize,
}

enum Step<E> {
    Yield(Option<Result<Update, Failure<E>>>),
    NeedsInput,
}

impl Pump {
    fn new(mut decoder: Decoder) -> Self {
        // The caller has had the events of what it fed itself.
        decoder.clear_queue();
        Self { decoder: Some(decoder), yielded: 0 }
    }

    #[inline]
    fn step<E>(&mut self) -> Step<E> {
        let Some(decoder) = &mut self.decoder else { return Step::Yield(None) };
        if let Some(event) = decoder.queued_event(self.yielded) {
            self.yielded += 1;
            return Step::Yield(Some(Ok(Update::Event(event))));
        }
        if !decoder.is_done() {
            decoder.clear_queue();
            self.yielded = 0;
            return Step::NeedsInput;
        }
        let outcome = self.decoder.take().map(Decoder::finish);
        Step::Yield(outcome.map(|outcome| outcome.map(|turn| Update::Turn(turn.into())).map_err(Failure::Decode)))
    }

    #[inline]
    fn feed(&mut self, feed: impl FnOnce(&mut Decoder)) {
        if let Some(decoder) = &mut self.decoder {
            feed(decoder)
        }
    }

    fn fail<E>(&mut self, error: E) -> Option<Result<Update, Failure<E>>> {
        Some(Err(Failure::Transport { error, partial: self.decoder.take()?.abandon().into() }))
    }
}
