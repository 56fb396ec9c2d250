//! Seals the references by which a schema recurs.
//!
//! jsonschema collects the errors of every alternative, at every level. Under a recursive schema that takes exponential
//! time, though its plain yes or no does not. Inside two `not`s, a reference accepts the same values and gives
//! one error.

use alloc::{collections::BTreeMap, string::String};

use serde_json::{Value, json};

const KEYWORDS: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];

pub(super) fn sealed(schema: &Value) -> Value {
    let (mut sealed, mut references) = (schema.clone(), References { root: schema, recurs: BTreeMap::new() });
    // The root's own must stay beside the definitions.
    references.seal_within(&mut sealed);
    sealed
}

struct References<'a> {
    root: &'a Value,
    /// By reference. One that is still being followed counts as recurring, since only a cycle leads back to it.
    recurs: BTreeMap<String, bool>,
}

impl References<'_> {
    fn seal_within(&mut self, schema: &mut Value) {
        let seal = |child: &mut Value| {
            self.seal_within(child);
            if self.has_recurring_reference(child) {
                *child = json!({"not": {"not": child.take()}});
            }
        };
        match schema {
            Value::Object(members) => members.values_mut().for_each(seal),
            Value::Array(elements) => elements.iter_mut().for_each(seal),
            _ => {}
        }
    }

    fn has_recurring_reference(&mut self, schema: &Value) -> bool {
        KEYWORDS.iter().filter_map(|keyword| schema.get(keyword)?.as_str()).any(|reference| self.recurs(reference))
    }

    /// Whether it leads into a cycle. Any that is not a plain pointer may.
    fn recurs(&mut self, reference: &str) -> bool {
        if let Some(&recurs) = self.recurs.get(reference) {
            return recurs;
        }
        self.recurs.insert(reference.into(), true);
        let target = reference.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer));
        let recurs = target.is_none_or(|target| self.holds_recurring_reference(target));
        self.recurs.insert(reference.into(), recurs);
        recurs
    }

    fn holds_recurring_reference(&mut self, schema: &Value) -> bool {
        let members = schema.as_object().into_iter().flat_map(|members| members.values());
        let mut children = members.chain(schema.as_array().into_iter().flatten());
        self.has_recurring_reference(schema) || children.any(|child| self.holds_recurring_reference(child))
    }
}
