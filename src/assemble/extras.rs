//! Keeps extras, without those that only repeat earlier ones.

use super::{Applied, Assembler, Record, draft::ChoiceDraft};
use crate::{
    delta::{Index, Novelty, Payload, SlotId},
    turn::{Extra, ExtraKind, Extras, Lane},
};

/// A payload repeats at most this many cumulative extras.
const REMEMBERED: usize = 3;

impl Assembler {
    /// The last few extras of the first choice that a server may repeat.
    pub(crate) fn cumulative_extras(&self) -> impl Iterator<Item = &[u8]> {
        self.choices.iter().take(1).flat_map(ChoiceDraft::cumulative_extras)
    }

    #[inline(never)]
    pub(super) fn extra(
        &mut self,
        kind: ExtraKind,
        about: Option<Index>,
        json: SlotId,
        novelty: Novelty,
        payload: &Payload<'_>,
    ) -> Applied {
        let part = about.map(|index| self.find_or_open(Lane::Text, index, payload)).transpose()?.flatten();
        let is_known = |choice: &ChoiceDraft| choice.cumulative_extras().any(|known| known == payload.bytes(json));
        if novelty == Novelty::Cumulative && self.choice_at(self.choice).is_some_and(is_known) {
            return Ok(());
        }
        let json = payload.raw(json);
        self.charge(json.len() + Extras::BYTES_EACH)?;
        let choice = self.choice_mut()?;
        let place = choice.extras.push(Extra { kind, part, json: &json, is_whole: novelty == Novelty::Whole });
        if novelty == Novelty::Cumulative {
            choice.cumulative.truncate(REMEMBERED - 1);
            choice.cumulative.insert(0, place);
        }
        self.records.push(Record::Extra { choice: self.choice, place: place as u32 });
        Ok(())
    }
}
