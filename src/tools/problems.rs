//! Says what is wrong with arguments that a schema has refused. Of the sealed references, it opens only those that
//! the message needs.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};

use jsonschema::{ValidationError, Validator, ValidatorMap, error::ValidationErrorKind};
use serde_json::Value;

const MAX_PROBLEMS: usize = 5;
const MAX_ALTERNATIVES: usize = 8;
/// A problem quotes the wrong value, which may be a whole file.
const MAX_PROBLEM_CHARS: usize = 300;
const MAX_OPENINGS: usize = 512;
/// How many bytes of the arguments all openings together may check again: this many, and a few passes over all of them.
const SPARE_BYTES: usize = 256 * 1024;
const PASSES: usize = 4;

pub(super) struct Problem {
    pub(super) path: String,
    pub(super) words: String,
}

/// The first few problems with `arguments`, whose text has `len` bytes.
pub(super) fn find(sealed: &ValidatorMap, arguments: &Value, len: usize) -> Vec<Problem> {
    let errors =
        Vec::from_iter(sealed.get("#").into_iter().flat_map(|root| root.iter_errors(arguments)).take(MAX_PROBLEMS));
    let mut search = Search { sealed, arguments, openings_left: MAX_OPENINGS, bytes_left: SPARE_BYTES + PASSES * len };
    let mut problems = Vec::new();
    search.collect_problems("", &errors, &mut problems);
    problems
}

struct Search<'a> {
    sealed: &'a ValidatorMap,
    arguments: &'a Value,
    openings_left: usize,
    bytes_left: usize,
}

/// In each method, `base` is the path of the value that the errors' own paths start from.
impl<'a> Search<'a> {
    fn collect_problems(&mut self, base: &str, errors: &[ValidationError<'_>], problems: &mut Vec<Problem>) {
        for error in errors {
            if problems.len() == MAX_PROBLEMS {
                return;
            } else if let Some(inner) = self.open(base, error) {
                self.collect_problems(&path_of(base, error), &inner, problems);
            } else {
                let mut reasons = Vec::new();
                self.collect_reasons(base, error, &mut reasons);
                reasons.dedup();
                problems.push(Problem { path: path_of(base, error), words: reasons.join(", or ") });
            }
        }
    }

    /// Where no alternative fits, the model needs to know what each one wants.
    fn collect_reasons(&mut self, base: &str, error: &ValidationError<'_>, reasons: &mut Vec<String>) {
        match error.kind() {
            _ if reasons.len() == MAX_ALTERNATIVES => {}
            ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context }
                if !context.is_empty() =>
            {
                let mut closest: Vec<_> = context.iter().collect();
                closest.sort_by_cached_key(|errors| self.distance(base, errors));
                for error in closest.iter().filter_map(|errors| errors.first()) {
                    self.collect_reasons(base, error, reasons);
                }
            }
            _ => match self.open(base, error).as_deref() {
                Some([first, ..]) => self.collect_reasons(&path_of(base, error), first, reasons),
                _ => reasons.push(reason(base, error)),
            },
        }
    }

    /// How many errors an alternative has. One that is only a reference counts those behind it.
    fn distance(&self, base: &str, errors: &[ValidationError<'_>]) -> usize {
        let [only] = errors else { return errors.len() };
        self.behind(base, only).map_or(1, |(reference, value)| reference.iter_errors(value).count())
    }

    /// The sealed reference that gave `error`, and the value that it refused.
    fn behind(&self, base: &str, error: &ValidationError<'_>) -> Option<(&'a Validator, &'a Value)> {
        let reference = self.sealed.get(&format!("#{}/not", is_sealed(error).then(|| error.schema_path())?))?;
        Some((reference, self.arguments.pointer(&path_of(base, error))?))
    }

    /// The errors behind a sealed reference, while the limits allow.
    fn open(&mut self, base: &str, error: &ValidationError<'_>) -> Option<Vec<ValidationError<'a>>> {
        let (reference, value) = self.behind(base, error)?;
        self.openings_left = self.openings_left.checked_sub(1)?;
        let Some(bytes_left) = self.bytes_left.checked_sub(value.to_string().len()) else {
            self.openings_left = 0;
            return None;
        };
        self.bytes_left = bytes_left;
        Some(Vec::from_iter(reference.iter_errors(value))).filter(|errors| !errors.is_empty())
    }
}

fn is_sealed(error: &ValidationError<'_>) -> bool {
    matches!(error.kind(), ValidationErrorKind::Not { schema } if schema.get("not").is_some())
}

fn path_of(base: &str, error: &ValidationError<'_>) -> String {
    [base, error.instance_path().as_str()].concat()
}

fn reason(base: &str, error: &ValidationError<'_>) -> String {
    let path = Some(path_of(base, error)).filter(|path| !path.is_empty()).unwrap_or("the top level".into());
    let text = match is_sealed(error) {
        true => format!("at {path}: the value does not fit its schema"),
        false => format!("at {path}: {error}"),
    };
    // The path is at its start, and the rule at its end.
    let mut offsets = text.char_indices().map(|(offset, _)| offset);
    match (offsets.nth(MAX_PROBLEM_CHARS / 2), offsets.nth_back(MAX_PROBLEM_CHARS / 2)) {
        (Some(head), Some(tail)) => format!("{}…{}", &text[..head], &text[tail..]),
        _ => text,
    }
}
