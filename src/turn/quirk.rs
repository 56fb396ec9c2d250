//! The ways in which servers bend their formats.

use core::fmt;

macro_rules! quirks {
    ($($(#[$doc:meta])* $quirk:ident = $name:literal,)*) => {
        /// A departure from the format that the decoder worked around. `docs/quirks.md` says what it does for each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Quirk {
            $($(#[$doc])* $quirk,)*
        }

        impl Quirk {
            const ALL: &[Self] = &[$(Self::$quirk),*];

            /// A stable name in snake case, for logs and metrics.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$quirk => $name,)*
                }
            }
        }
    };
}

quirks! {
    /// A streamed tool-call entry had no index, or the choices of a whole reply had none and were read as one.
    IndexMissing = "index_missing",
    /// Two calls used one index.
    IndexReused = "index_reused",
    /// One call's fragments came under several indexes.
    IndexChanged = "index_changed",
    /// A call had no id where its dialect has them, so one was made.
    IdMissing = "id_missing",
    /// A call's id came after its name.
    IdLate = "id_late",
    /// A call's id changed while it streamed.
    IdChanged = "id_changed",
    /// Two calls had one id, so the second got a new one.
    IdDuplicated = "id_duplicated",
    /// A call's arguments began before its name.
    NameLate = "name_late",
    /// A call's name came again.
    NameRepeated = "name_repeated",
    /// A call's name came in pieces.
    NameInPieces = "name_in_pieces",
    /// The arguments were `null`, and were read as `{}`.
    ArgumentsNull = "arguments_null",
    /// The arguments were a JSON string that held the object.
    ArgumentsDoubleEncoded = "arguments_double_encoded",
    /// Strings in the arguments held raw control characters, which were escaped.
    ArgumentsControlCharacters = "arguments_control_characters",
    /// The arguments began again: after a `{}` placeholder, cumulatively, or sent twice.
    ArgumentsRestarted = "arguments_restarted",
    /// A snapshot disagreed with the fragments, and replaced them.
    FragmentsReplaced = "fragments_replaced",
    /// A fragment came for a call that had ended, and was left out.
    FragmentAfterEnd = "fragment_after_end",
    /// A stream's chunk held a `message` in place of a `delta`.
    MessageInsteadOfDelta = "message_instead_of_delta",
    /// A delta of unknown type was left out, so its block may be incomplete.
    UnknownDelta = "unknown_delta",
    /// The stream had a finish reason, but no end marker.
    EndMarkerMissing = "end_marker_missing",
    /// The stream had an end marker, but no finish reason.
    FinishReasonMissing = "finish_reason_missing",
    /// A response with another id began before the first had ended, and took its place.
    ResponseRestarted = "response_restarted",
}

impl fmt::Display for Quirk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A set of quirks.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Quirks(u32);

impl Quirks {
    pub(crate) const NONE: Self = Self(0);

    #[inline]
    pub(crate) fn insert(&mut self, quirk: Quirk) {
        self.0 |= 1 << quirk as u32;
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = Quirk> {
        Quirk::ALL.iter().copied().filter(move |&quirk| self.0 & 1 << quirk as u32 != 0)
    }
}

impl fmt::Debug for Quirks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
