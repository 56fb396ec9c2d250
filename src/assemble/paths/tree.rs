//! Holds arguments once a path has gone back to an earlier place.

use alloc::vec::Vec;

use serde_json::{Map, Value};

use super::step::Step;
use crate::{json::reserved, turn::BrokenReason};

#[derive(Debug)]
pub(super) struct Tree(pub(super) Value);

impl Tree {
    /// What it may allocate for one new step.
    pub(super) const STEP_BYTES: usize = 700;

    /// The arguments so far, from their text. With none, the first path skips an element, which is a fault too.
    pub(super) fn of(text: &str) -> Result<Self, BrokenReason> {
        text.parse()
            .ok()
            .filter(|_| !reserved::is_in(text, reserved::by_serde_json))
            .map(Self)
            .ok_or(BrokenReason::Malformed)
    }

    pub(super) fn has(&self, path: &[Step<'_>]) -> bool {
        let found = path.iter().try_fold(&self.0, |place, step| match *step {
            Step::Key(ref key) => place.get(&**key),
            Step::Index(index) => place.get(index),
        });
        found.is_some()
    }

    /// Returns how many steps of `path` are new. A string is added to, and any other value is replaced, but not by an
    /// empty container, which then only marks its end.
    pub(super) fn set(&mut self, path: &[Step<'_>], value: Value) -> Result<usize, BrokenReason> {
        let (mut place, mut new) = (&mut self.0, 0);
        for step in path {
            if place.is_null() {
                *place = if matches!(step, Step::Key(_)) { Map::new().into() } else { Value::Array(Vec::new()) };
            }
            place = match (place, step) {
                (Value::Object(members), Step::Key(key)) => {
                    new += usize::from(!members.contains_key(&**key));
                    members.entry(&**key).or_insert(Value::Null)
                }
                // An index that skips ahead would need elements that nobody sent.
                (Value::Array(elements), &Step::Index(index)) if index <= elements.len() => {
                    new += usize::from(index == elements.len());
                    elements.resize(elements.len().max(index + 1), Value::Null);
                    &mut elements[index]
                }
                _ => return Err(BrokenReason::Malformed),
            };
        }
        match (place, value) {
            (Value::String(text), Value::String(piece)) => text.push_str(&piece),
            (_, Value::Array(_) | Value::Object(_)) if new == 0 => {}
            (place, value) => *place = value,
        }
        Ok(new)
    }
}
