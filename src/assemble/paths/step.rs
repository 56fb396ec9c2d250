//! The steps of a JSON path.

use alloc::{borrow::Cow, format, string::String};

use crate::{
    json::{MAX_DEPTH, text::unescape, validate},
    list::List,
    turn::BrokenReason,
};

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Step<'a> {
    Key(Cow<'a, str>),
    Index(usize),
}

impl Step<'_> {
    pub(super) fn to_owned(&self) -> Step<'static> {
        match *self {
            Self::Key(ref key) => Step::Key(String::from(&**key).into()),
            Self::Index(index) => Step::Index(index),
        }
    }

    /// What opens and closes the container that it is a step in.
    pub(super) fn brackets(&self) -> (char, char) {
        if matches!(self, Self::Key(_)) { ('{', '}') } else { ('[', ']') }
    }
}

/// The steps of a path such as `$.a[0]['b c']`.
pub(super) fn parse(path: &str) -> Result<List<Step<'_>, 6>, BrokenReason> {
    let (mut rest, mut steps) = (path.strip_prefix('$').ok_or(BrokenReason::Malformed)?, List::new());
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

fn parse_step(text: &str) -> Option<(Step<'_>, &str)> {
    if let Some(rest) = text.strip_prefix('.').filter(|rest| !rest.starts_with('[')) {
        let (key, rest) =
            rest.split_at(rest.bytes().position(|byte| matches!(byte, b'.' | b'[')).unwrap_or(rest.len()));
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
    validate(&format!("\"{content}\"")).ok()?;
    Some((Step::Key(unescape(content.as_bytes()).into_owned().into()), chars.as_str().strip_prefix(']')?))
}
