//! Arguments that arrive as values at JSON paths, as Gemini streams them.
//!
//! Paths nearly always come in the order of the text, and each then adds a fragment to it. A tree is kept as well,
//! for the stream that goes back to an earlier place.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};

use serde_json::{Map, Value};

use super::{Applied, Assembler};
use crate::{
    delta::{Index, PathValue, Payload, SlotId},
    json::{
        MAX_DEPTH,
        text::{Surrogates, unescape, unescape_into},
    },
    turn::{BrokenReason, Lane, Quirk},
};

/// What the tree may allocate for one new step.
const STEP_BYTES: usize = 700;

#[derive(Clone, Debug, PartialEq, Eq)]
enum Step {
    Key(String),
    Index(usize),
}

#[derive(Debug, Default)]
pub(super) struct Paths {
    root: Value,
    /// The path of the last value, which the text is still inside.
    last: Vec<Step>,
    last_is_string: bool,
    /// Whether the provider said that more of the last string is coming.
    string_continues: bool,
    surrogates: Surrogates,
    is_out_of_order: bool,
    /// How much of the call's text came by paths.
    written: usize,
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
        let Some(call) = self.drafts[part as usize].open_call_mut() else {
            self.quirks.insert(Quirk::FragmentAfterEnd);
            return if value == PathValue::Missing { Ok(()) } else { self.break_if_ended_empty(part, payload) };
        };
        let paths = call.paths.get_or_insert_default();
        paths.string_continues = continues;
        if paths.fault.is_some() || value == PathValue::Missing {
            return Ok(());
        }
        let path = path.map_or_default(|path| payload.text(path));
        match parse_path(&path).and_then(|path| paths.add(path, value, payload)) {
            Ok((fragment, tree_bytes)) => {
                paths.written += fragment.len();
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
        if paths.string_continues && paths.last_is_string && !is_certain {
            return false;
        }
        if paths.is_out_of_order && paths.written < len {
            // The tree lacks the arguments that came whole.
            paths.fault = Some(BrokenReason::Ambiguous);
            return true;
        }
        let reordered = paths.is_out_of_order.then(|| paths.root.to_string());
        let closers = if paths.is_out_of_order { String::new() } else { paths.closers(0) };
        call.paths = None;
        // Past the limit, the text stays open and the call is cut off.
        _ = self.write_with_care(part, |draft| draft.push_str(&closers));
        if let Some(text) = reordered {
            self.quirks.insert(Quirk::FragmentsReplaced);
            _ = self.set_correction(part, text);
        }
        true
    }
}

impl Paths {
    /// As `set`, for a value in `payload`.
    fn add(
        &mut self,
        path: Vec<Step>,
        value: PathValue,
        payload: &Payload<'_>,
    ) -> Result<(String, usize), BrokenReason> {
        let (value, text) = match value {
            // The last string stops in the middle of a character.
            _ if self.surrogates.is_waiting() && path != self.last => return Err(BrokenReason::Malformed),
            PathValue::Missing | PathValue::Unknown => return Err(BrokenReason::Malformed),
            PathValue::Null => (Value::Null, "null".into()),
            PathValue::Scalar(raw) => scalar(&payload.raw(raw))?,
            PathValue::String(content) => self.string_piece(content.map_or(b"", |content| payload.bytes(content))),
        };
        self.set(path, value, &text)
    }

    /// The value, and its text without quotes.
    fn string_piece(&mut self, content: &[u8]) -> (Value, String) {
        let mut piece = String::new();
        unescape_into(content, 0..content.len(), &mut piece, &mut self.surrogates);
        if !self.string_continues {
            self.surrogates.flush(|c| piece.push(c));
        }
        let quoted = quote(&piece);
        (piece.into(), quoted[1..quoted.len() - 1].into())
    }

    /// Returns the next fragment of the text, and about how much the tree grew.
    fn set(&mut self, path: Vec<Step>, value: Value, text: &str) -> Result<(String, usize), BrokenReason> {
        let is_string = value.is_string();
        let known = self.set_in_tree(&path, value)?;
        let tree_bytes =
            text.len() + path[known..].iter().map(|step| STEP_BYTES + step_text(step).len()).sum::<usize>();
        let shared = path.iter().zip(&self.last).take_while(|(a, b)| a == b).count();
        let continues_string = is_string && self.last_is_string && path == self.last;
        self.is_out_of_order |= !continues_string && (known > shared || known == path.len());

        let mut fragment = String::new();
        if !continues_string && !self.is_out_of_order {
            fragment = self.closers(shared + 1);
            for (depth, step) in path.iter().enumerate().skip(shared) {
                fragment.push(match step {
                    _ if depth == shared && !self.last.is_empty() => ',',
                    Step::Key(_) => '{',
                    Step::Index(_) => '[',
                });
                fragment += &step_text(step);
            }
            fragment += if is_string { "\"" } else { "" };
        }
        fragment += if self.is_out_of_order { "" } else { text };
        (self.last, self.last_is_string) = (path, is_string);
        Ok((fragment, tree_bytes))
    }

    /// Returns how many steps of `path` existed already. A string is added to; any other value is replaced.
    fn set_in_tree(&mut self, path: &[Step], value: Value) -> Result<usize, BrokenReason> {
        let (mut place, mut known) = (&mut self.root, 0);
        for step in path {
            if place.is_null() {
                *place = if matches!(step, Step::Key(_)) { Map::new().into() } else { Value::Array(Vec::new()) };
            }
            place = match (place, step) {
                (Value::Object(members), Step::Key(key)) => {
                    known += usize::from(members.contains_key(key));
                    members.entry(key).or_insert(Value::Null)
                }
                // An index that skips ahead would need elements that nobody sent.
                (Value::Array(elements), &Step::Index(index)) if index <= elements.len() => {
                    known += usize::from(index < elements.len());
                    elements.resize(elements.len().max(index + 1), Value::Null);
                    &mut elements[index]
                }
                _ => return Err(BrokenReason::Malformed),
            };
        }
        // A null that has just become a container cannot be taken back out of the text.
        self.is_out_of_order |= known == self.last.len() && known > 0 && path.len() > known;
        match (place, value) {
            (Value::String(text), Value::String(piece)) => text.push_str(&piece),
            (place, value) => *place = value,
        }
        Ok(known)
    }

    /// What ends the last value, and all but `depth` of the containers around it.
    fn closers(&self, depth: usize) -> String {
        let brackets =
            self.last.iter().skip(depth).rev().map(|step| if matches!(step, Step::Key(_)) { '}' } else { ']' });
        self.last_is_string.then_some('"').into_iter().chain(brackets).collect()
    }
}

fn scalar(raw: &str) -> Result<(Value, String), BrokenReason> {
    match serde_json::from_str(raw) {
        Ok(value @ (Value::Number(_) | Value::Bool(_))) => Ok((value, raw.into())),
        _ => Err(BrokenReason::Malformed),
    }
}

fn quote(text: &str) -> String {
    Value::from(text).to_string()
}

fn step_text(step: &Step) -> String {
    match step {
        Step::Key(key) => format!("{}:", quote(key)),
        Step::Index(_) => String::new(),
    }
}

/// The steps of a path such as `$.a[0]['b c']`.
fn parse_path(path: &str) -> Result<Vec<Step>, BrokenReason> {
    let (mut rest, mut steps) = (path.strip_prefix('$').ok_or(BrokenReason::Malformed)?, Vec::new());
    while !rest.is_empty() || steps.is_empty() {
        if steps.len() == usize::from(MAX_DEPTH) {
            return Err(BrokenReason::TooDeep);
        }
        let (step, later) = parse_step(rest).ok_or(BrokenReason::Malformed)?;
        steps.push(step);
        rest = later;
    }
    Ok(steps)
}

fn parse_step(text: &str) -> Option<(Step, &str)> {
    if let Some(rest) = text.strip_prefix('.').filter(|rest| !rest.starts_with('[')) {
        let (key, rest) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
        return Some((Step::Key(key.into()), rest));
    }
    let rest = text.trim_prefix('.').strip_prefix('[')?;
    let Some(mark) = rest.chars().next().filter(|mark| matches!(mark, '\'' | '"')) else {
        let (digits, rest) = rest.split_once(']')?;
        return Some((Step::Index(digits.parse().ok()?), rest));
    };
    // The key has JSON's escapes, but for the quotes. Rewrite it as the content of a JSON string.
    let (mut content, mut chars) = (String::new(), rest[1..].chars());
    loop {
        match chars.next()? {
            c if c == mark => break,
            '\\' => match chars.next()? {
                '\'' => content.push('\''),
                escaped => content.extend(['\\', escaped]),
            },
            '"' => content.push_str("\\\""),
            c => content.push(c),
        }
    }
    crate::json::validate(&format!("\"{content}\"")).ok()?;
    Some((Step::Key(unescape(content.as_bytes()).into()), chars.as_str().strip_prefix(']')?))
}
