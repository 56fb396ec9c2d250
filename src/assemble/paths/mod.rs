//! Arguments that arrive as values at JSON paths, as Gemini streams them.
//!
//! Paths nearly always come in the order of the text, and each then adds a fragment to it. From the first that does
//! not, the values go into a tree, which takes the text's place at the end.

mod step;
mod tree;
mod writer;

use alloc::{
    borrow::{Cow, ToOwned},
    string::{String, ToString},
};

use step::Step;
use tree::Tree;
use writer::Writer;

use super::{Applied, Assembler};
use crate::{
    delta::{Index, PathValue, Payload, SlotId},
    json::text::{Surrogates, unescape, unescape_into},
    turn::{BrokenReason, Lane, Quirk},
};

#[derive(Debug, Default)]
pub(super) struct Paths {
    writer: Writer,
    /// How much of the call's text is the writer's. Any more came as whole arguments.
    written: usize,
    tree: Option<Tree>,
    last_is_string: bool,
    /// Whether the provider said that more of the last value is coming.
    continues: bool,
    surrogates: Surrogates,
    last_path: String,
    pub(super) fault: Option<BrokenReason>,
}

impl Assembler {
    #[inline(never)]
    pub(super) fn set_path(
        &mut self,
        path: Option<SlotId>,
        value: PathValue,
        continues: bool,
        payload: &Payload<'_>,
    ) -> Applied {
        let Some(part) = self.find_or_open(Lane::Call, Index::Latest, payload)? else { return Ok(()) };
        let path = path.map_or_default(|path| payload.text(path));
        let is_end = value == PathValue::Missing;
        let (path, container) = if is_end { split_container(&path) } else { (&*path, None) };
        let draft = self.draft_mut(part);
        let is_open = draft.open_call().is_some();
        let Some(call) = draft.call.as_mut().filter(|_| is_open) else {
            self.quirks.insert(Quirk::FragmentAfterEnd);
            return if is_end && (container.is_none() || path == "$") {
                Ok(())
            } else {
                self.break_if_ended_empty(part, payload)
            };
        };
        let paths = call.paths.get_or_insert_default();
        paths.continues = continues;
        let is_to_come = container.is_none() && continues;
        if paths.fault.is_some() || is_end && (is_to_come || paths.has_value_at(path, &draft.text)) {
            return Ok(());
        }
        let text = paths.text_of(value, container, path, payload);
        match text.and_then(|value| paths.add(&draft.text, path, value)) {
            Ok((fragment, tree_bytes)) => {
                self.charge(tree_bytes)?;
                self.write_with_care(part, |draft| draft.push_str(&fragment))
            }
            Err(reason) => {
                paths.fault = Some(reason);
                Ok(())
            }
        }
    }

    /// Closes the text of a call that came by paths, unless a string is unfinished and that `is_certain` is false.
    /// Returns whether the part may close.
    pub(super) fn close_paths(&mut self, part: u32, is_certain: bool) -> bool {
        let len = self.draft(part).text.len();
        let Some(call) = self.draft_mut(part).open_call_mut() else { return true };
        let Some(paths) = call.paths.as_mut().filter(|paths| paths.fault.is_none()) else { return true };
        if paths.continues && paths.last_is_string && !is_certain {
            return false;
        }
        // Past the limit, the text stays open and the call is cut off.
        match paths.tree.take() {
            Some(_) if paths.written < len => paths.fault = Some(BrokenReason::Ambiguous),
            Some(tree) => {
                call.paths = None;
                self.quirks.insert(Quirk::FragmentsReplaced);
                _ = self.set_correction(part, tree.0.to_string());
            }
            None => {
                let closers = paths.writer.closed(String::new());
                call.paths = None;
                _ = self.write_with_care(part, |draft| draft.push_str(&closers));
            }
        }
        true
    }
}

/// An entry with no value ends what is at its path, and is all that an empty container gets: `$.a[]` or `$.a{}`.
/// Returns the path without that mark, and the mark.
fn split_container(path: &str) -> (&str, Option<&'static str>) {
    ["[]", "{}"].into_iter().find_map(|empty| Some((path.strip_suffix(empty)?, Some(empty)))).unwrap_or((path, None))
}

impl Paths {
    /// Whether a value is known to be at `path`. Without a tree, only the last one and those around it are. If `text`
    /// came whole, it has them all.
    fn has_value_at(&self, path: &str, text: &str) -> bool {
        let is_known = |steps: &[Step<'_>]| match &self.tree {
            Some(tree) => tree.has(steps),
            None => self.writer.shared_steps(steps) == steps.len(),
        };
        path == "$" || self.written < text.len() || step::parse(path).is_ok_and(|steps| is_known(&steps))
    }

    /// A value as JSON, or a piece of a string without its quotes.
    fn text_of<'a>(
        &mut self,
        value: PathValue,
        container: Option<&'static str>,
        path: &str,
        payload: &Payload<'a>,
    ) -> Result<Cow<'a, str>, BrokenReason> {
        self.last_is_string = matches!(value, PathValue::String(_));
        match value {
            // The last string stops in the middle of a character.
            _ if self.surrogates.is_waiting() && self.last_path != path => Err(BrokenReason::Malformed),
            PathValue::Missing if let Some(empty) = container => Ok(empty.into()),
            PathValue::Missing | PathValue::Unknown => Err(BrokenReason::Malformed),
            PathValue::Null => Ok("null".into()),
            PathValue::Scalar(raw) => {
                Some(payload.raw(raw)).filter(|raw| is_scalar(raw)).ok_or(BrokenReason::Malformed)
            }
            PathValue::String(content) => Ok(self.piece(content.map_or_default(|content| payload.raw(content)))),
        }
    }

    /// Only an escape of a UTF-16 unit may be half of a character, and so cannot stay as it is.
    fn piece<'a>(&mut self, content: Cow<'a, str>) -> Cow<'a, str> {
        if !self.surrogates.is_waiting() && !content.contains("\\u") {
            return content;
        }
        let mut piece = String::new();
        unescape_into(content.as_bytes(), 0..content.len(), &mut piece, &mut self.surrogates);
        if !self.continues {
            self.surrogates.flush(|c| piece.push(c));
        }
        let quoted = quote(&piece);
        String::from(&quoted[1..quoted.len() - 1]).into()
    }

    /// Returns the next fragment of `text`, and about how much a tree grows. That counts before there is one, since it
    /// is made all at once.
    fn add<'a>(&mut self, text: &str, path: &str, value: Cow<'a, str>) -> Result<(Cow<'a, str>, usize), BrokenReason> {
        let len = value.len();
        // Most entries are one more piece of a string.
        if self.last_is_string && self.writer.is_in_string && self.tree.is_none() && self.last_path == path {
            self.written += len;
            return Ok((value, len));
        }
        path.clone_into(&mut self.last_path);
        let (steps, known) = (step::parse(path)?, self.writer.steps);
        let mut fragment = String::with_capacity(2 * path.len() + len);
        let new_steps = if self.tree.is_none() && self.writer.lead_to(&steps, self.last_is_string, &mut fragment) {
            fragment += &value;
            self.written += fragment.len();
            self.writer.steps - known
        } else {
            self.set_in_tree(text, &steps, &value)?
        };
        Ok((fragment.into(), len + new_steps * Tree::STEP_BYTES + if new_steps > 0 { path.len() } else { 0 }))
    }

    #[cold]
    fn set_in_tree(&mut self, text: &str, path: &[Step<'_>], value: &str) -> Result<usize, BrokenReason> {
        let tree = match &mut self.tree {
            Some(tree) => tree,
            None if self.written < text.len() => return Err(BrokenReason::Ambiguous),
            None => self.tree.insert(Tree::of(&self.writer.closed(text.into()))?),
        };
        let value = match self.last_is_string {
            true => unescape(value.as_bytes()).into(),
            false => value.parse().map_err(|_| BrokenReason::Malformed)?,
        };
        tree.set(path, value)
    }
}

fn is_scalar(raw: &str) -> bool {
    !raw.starts_with(['"', '[', '{'])
}

fn quote(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}
