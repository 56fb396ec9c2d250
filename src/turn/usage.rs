//! Token counts.

use alloc::{borrow::Cow, boxed::Box};

use super::{Dialect, Kept};
use crate::json::{node, number};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Count {
    Input,
    Output,
    Total,
    CacheRead,
    CacheWrite,
    Reasoning,
    /// Gemini's tool results that were fed back within the turn.
    ToolInput,
}

/// The provider's token counts, each the last that it reported, and totals that mean the same in every dialect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Usage(
    // Boxed, since an event can hold one and every event is as large as the largest.
    Box<Reported>,
);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Reported {
    dialect: Dialect,
    /// By `Count`. Negative where none was reported.
    counts: [i64; 7],
    kept: Kept,
}

impl Usage {
    #[inline]
    pub(crate) fn new(dialect: Dialect) -> Self {
        Self(Box::new(Reported { dialect, counts: [-1; 7], kept: Kept::default() }))
    }

    #[inline]
    pub(crate) fn set(&mut self, count: Count, value: i64) {
        self.0.counts[count as usize] = value;
    }

    pub(crate) fn kept_mut(&mut self) -> &mut Kept {
        &mut self.0.kept
    }

    fn get(&self, count: Count) -> Option<u64> {
        self.0.counts[count as usize].try_into().ok()
    }

    fn sum(&self, counts: &[Count]) -> u64 {
        counts.iter().filter_map(|&count| self.get(count)).fold(0, u64::saturating_add)
    }

    /// The provider's input count. Anthropic's and Bedrock's leave out cached tokens; the others' include them.
    pub fn input_tokens(&self) -> Option<u64> {
        self.get(Count::Input)
    }

    /// The provider's output count. Gemini's and xAI's leave out reasoning; the others' include it.
    pub fn output_tokens(&self) -> Option<u64> {
        self.get(Count::Output)
    }

    /// Input tokens that were read from the prompt cache.
    pub fn cache_read_tokens(&self) -> Option<u64> {
        self.get(Count::CacheRead)
    }

    /// Input tokens that were written to the prompt cache.
    pub fn cache_write_tokens(&self) -> Option<u64> {
        self.get(Count::CacheWrite)
    }

    /// Output tokens that were spent on reasoning.
    pub fn reasoning_tokens(&self) -> Option<u64> {
        self.get(Count::Reasoning)
    }

    /// The sum of some counts over Anthropic's `iterations`. Its own counts leave out compaction, advisors and
    /// attempts that were declined.
    fn sum_of_iterations(&self, keys: &[&str]) -> u64 {
        let iterations = node::elements(self.0.kept.member("iterations").unwrap_or_default());
        let counts = iterations.flat_map(node::members).filter(|(key, _)| keys.contains(&&**key));
        counts.filter_map(|(_, count)| count.parse().ok()).fold(0, u64::saturating_add)
    }

    /// A count in Cohere's `billed_units`, which may be all that it reports.
    fn billed(&self, key: &str) -> u64 {
        let count = self.0.kept.member("billed_units").and_then(|units| node::member(units, key));
        count.and_then(|count| number::integer(count.as_bytes())?.try_into().ok()).unwrap_or(0)
    }

    /// Cached tokens or audio that a server counts in its total, and not as input.
    fn input_in_total_alone(&self) -> u64 {
        let rest = self.sum(&[Count::Total]).saturating_sub(self.sum(&[Count::Input, Count::Output]));
        let reasoning = self.sum(&[Count::Reasoning]);
        if rest == 0 || rest == reasoning {
            return 0;
        }
        let audio =
            self.0.kept.member("prompt_tokens_details").and_then(|details| node::member(details, "audio_tokens"));
        let counts = [
            self.get(Count::CacheRead),
            Some(self.sum(&[Count::CacheRead, Count::CacheWrite])),
            audio.and_then(|audio| audio.parse().ok()),
        ];
        counts
            .into_iter()
            .flatten()
            .find(|&count| count == rest || count.checked_add(reasoning) == Some(rest))
            .unwrap_or(0)
    }

    /// Every token that was read for this response, cached or not. That includes audio and, for Anthropic, compaction,
    /// advisors and attempts that were declined.
    pub fn total_input_tokens(&self) -> u64 {
        const KEYS: &[&str] = &["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
        let with_cache = self.sum(&[Count::Input, Count::CacheRead, Count::CacheWrite]);
        match self.0.dialect {
            Dialect::Anthropic => with_cache.max(self.sum_of_iterations(KEYS)),
            Dialect::Bedrock => with_cache,
            Dialect::Cohere => self.input_tokens().unwrap_or_else(|| self.billed("input_tokens")),
            Dialect::Gemini => self.sum(&[Count::Input, Count::ToolInput]),
            _ => self.sum(&[Count::Input]).saturating_add(self.input_in_total_alone()),
        }
    }

    /// Every token that was written for this response, reasoning included.
    pub fn total_output_tokens(&self) -> u64 {
        let output = self.sum(&[Count::Output]);
        match (self.0.dialect, self.get(Count::Total), self.get(Count::Input)) {
            (Dialect::Anthropic, ..) => output.max(self.sum_of_iterations(&["output_tokens"])),
            (Dialect::Cohere, ..) => self.output_tokens().unwrap_or_else(|| self.billed("output_tokens")),
            (Dialect::Gemini, ..) => self.sum(&[Count::Output, Count::Reasoning]),
            // Some servers count reasoning in their total alone.
            (_, Some(total), Some(input)) => output.max(total.saturating_sub(input + self.input_in_total_alone())),
            _ => output,
        }
    }

    /// The provider's usage object as JSON, with its costs and details.
    pub fn raw(&self) -> Option<Cow<'_, str>> {
        self.0.kept.merged()
    }
}
