//! Writes the text of arguments, for as long as each path leads on from the one before.

use alloc::{collections::BTreeSet, string::String, vec::Vec};

use super::{quote, step::Step};
use crate::assemble::keys::hash;

#[derive(Debug, Default)]
pub(super) struct Writer {
    /// The path of the last value, which the text is still inside.
    last: Vec<Level>,
    pub(super) is_in_string: bool,
    /// Each key of the open objects: its object, and its hash. Two that hash alike only pass for a path out of order.
    keys: BTreeSet<(usize, u64)>,
    /// How many steps have been written.
    pub(super) steps: usize,
}

#[derive(Debug)]
struct Level {
    step: Step<'static>,
    /// A number for the object or array that the step is in.
    container: usize,
}

impl Writer {
    /// Writes what stands between the last value and one at `path`, if that can come next. Returns whether it can.
    pub(super) fn lead_to(&mut self, path: &[Step<'_>], is_string: bool, out: &mut String) -> bool {
        let shared = self.shared_steps(path);
        let Some(turn) = path.get(shared) else { return shared == self.last.len() && is_string && self.is_in_string };
        let is_first = |step: &Step<'_>| !matches!(step, Step::Index(1..));
        let sibling = self.last.get(shared).map(|level| (&level.step, level.container));
        let is_next = match (sibling, turn) {
            (None, _) => self.last.is_empty() && is_first(turn),
            (Some((Step::Index(last), _)), Step::Index(index)) => *index == last + 1,
            (Some((Step::Key(_), object)), Step::Key(key)) => !self.keys.contains(&(object, hash(0, key.as_bytes()))),
            _ => false,
        };
        if !is_next || !path[shared + 1..].iter().all(is_first) {
            return false;
        }
        let mut continued = sibling.map(|(_, container)| container);
        self.close_to(shared + 1, out);
        self.last.truncate(shared);
        while self.keys.last().is_some_and(|&(object, _)| Some(object) > continued) {
            self.keys.pop_last();
        }
        for step in &path[shared..] {
            out.push(if continued.is_some() { ',' } else { step.brackets().0 });
            let container = continued.take().unwrap_or(self.steps);
            if let Step::Key(key) = step {
                self.keys.insert((container, hash(0, key.as_bytes())));
                match key.bytes().any(|byte| matches!(byte, ..b' ' | b'"' | b'\\')) {
                    true => out.extend([&quote(key), ":"]),
                    false => out.extend(["\"", key, "\":"]),
                }
            }
            self.last.push(Level { step: step.to_owned(), container });
            self.steps += 1;
        }
        out.extend(is_string.then_some('"'));
        self.is_in_string = is_string;
        true
    }

    /// How many steps `path` starts with that the last value's does too.
    pub(super) fn shared_steps(&self, path: &[Step<'_>]) -> usize {
        path.iter().zip(&self.last).take_while(|(step, level)| **step == level.step).count()
    }

    /// `text`, and what ends all that is open.
    pub(super) fn closed(&self, mut text: String) -> String {
        self.close_to(0, &mut text);
        text
    }

    /// Writes what ends the last value, and all but `depth` of the containers around it.
    fn close_to(&self, depth: usize, out: &mut String) {
        out.extend(self.is_in_string.then_some('"'));
        out.extend(self.last.iter().skip(depth).rev().map(|level| level.step.brackets().1));
    }
}
