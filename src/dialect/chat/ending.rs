//! The ways in which servers say that they have stopped, or failed.

use crate::{
    delta::{Delta, Ending, Reader, Word, Words, members},
    turn::FinishReason::{self, *},
};

pub(super) const WORDS: Words = &[
    ("stop", Stop),
    ("tool_calls", ToolCalls),
    ("length", TokenLimit),
    ("function_call", ToolCalls),
    ("content_filter", Filtered),
    ("error", Failed),
    // What other servers call the same things.
    ("eos", Stop),
    ("eos_token", Stop),
    ("end", Stop),
    ("end_turn", Stop),
    ("stop_sequence", Stop),
    ("STOP", Stop),
    ("tool_call", ToolCalls),
    ("tool_use", ToolCalls),
    ("max_tokens", TokenLimit),
    ("MAX_TOKENS", TokenLimit),
    ("max_output_tokens", TokenLimit),
    ("model_length", TokenLimit),
    ("model_context_window_exceeded", TokenLimit),
    ("sensitive", Filtered),
    ("refusal", Filtered),
    ("content_filtered", Filtered),
    ("guardrail_intervened", Filtered),
    ("SAFETY", Filtered),
    ("RECITATION", Filtered),
    ("PROHIBITED_CONTENT", Filtered),
    ("malformed_function_call", MalformedCall),
    ("MALFORMED_FUNCTION_CALL", MalformedCall),
    ("function_call_filter: MALFORMED_FUNCTION_CALL", MalformedCall),
    ("MALFORMED_RESPONSE", Failed),
    ("error_finish", Failed),
    ("abort", Failed),
    ("network_error", Failed),
    ("insufficient_system_resource", Failed),
    // Portkey gives the type of Anthropic's error as the reason.
    ("overloaded_error", Failed),
    ("api_error", Failed),
    ("rate_limit_error", Failed),
    ("timeout_error", Failed),
];

/// Reads OpenRouter's `native_finish_reason`.
#[inline(always)]
pub(super) fn native_reason(r: &mut Reader) -> Option<FinishReason> {
    if r.skip_null() { None } else { r.finish_word(WORDS).map(Word::reason) }
}

/// Gives the meaning of an interruption to a normal word since `mark`. OpenRouter says `tool_calls` after any call.
#[cold]
pub(super) fn reveal(r: &mut Reader, mark: usize, interruption: FinishReason) {
    for delta in r.since(mark) {
        if let Delta::Finish(Word::Known(word, reason)) = delta
            && matches!(**word, "tool_calls" | "stop")
        {
            *reason = interruption;
        }
    }
}

/// What a payload has of a gateway's own error body. It counts only if the payload has no choice.
#[derive(Default, PartialEq)]
pub(super) struct Failure {
    is_stated: bool,
    /// A word for a code could be anything, so it needs a message beside it.
    has_word: bool,
    has_message: bool,
}

impl Failure {
    pub(super) fn is_shown(&self) -> bool {
        self.is_stated || self.has_word && self.has_message
    }

    /// Reads what may be an HTTP status, or a server's own code above those.
    #[cold]
    pub(super) fn status(&mut self, r: &mut Reader) {
        self.is_stated |= matches!(r.number(), Some(400..));
    }

    /// As `status`, but it may be a word.
    #[cold]
    pub(super) fn code(&mut self, r: &mut Reader) {
        self.is_stated |= matches!(self.number_or_word(r), Some(400..));
    }

    /// Reads a code that is zero or 200 unless the stream has failed, whatever else the payload has.
    #[inline(never)]
    pub(super) fn error_code(&mut self, r: &mut Reader) {
        if self.number_or_word(r).is_some_and(|code| code > 0 && code != 200) {
            r.end(Ending::Error(None));
        }
    }

    fn number_or_word(&mut self, r: &mut Reader) -> Option<i64> {
        if r.peek() != b'"' {
            return r.number();
        }
        let word = r.word();
        let number = str::from_utf8(&word).ok()?.parse().ok();
        let is_fine =
            ["", "ok", "success", "null", "none"].iter().any(|fine| word.eq_ignore_ascii_case(fine.as_bytes()));
        self.has_word |= number.is_none() && !is_fine;
        number
    }

    #[cold]
    pub(super) fn message(&mut self, r: &mut Reader) {
        let message = r.raw();
        r.release(message);
        self.has_message |= message.is_some();
    }

    /// Reads a `detail`, which is all that some frameworks' error bodies hold.
    #[cold]
    pub(super) fn detail(&mut self, r: &mut Reader) {
        if r.is_first_member() { self.is_stated |= r.error_value().is_some() } else { r.ignore() }
    }
}

/// Reads MiniMax's `base_resp`, which comes with every chunk.
#[inline(never)]
pub(super) fn base_resp(r: &mut Reader) {
    let start = r.value_start();
    members!(r, { "status_code" => Failure::default().error_code(r), });
    if r.script.ending == Ending::Error(None) {
        let description = r.value_since(start);
        r.end(Ending::Error(Some(description)));
    }
}
