//! The JSON Schema of a Rust type, in the form that servers take.

use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::ReplaceBoolSchemas};
use serde_json::json;

pub(super) fn of<T: JsonSchema>() -> Schema {
    // Several servers refuse `$schema` or `true` for a schema, and follow no `$ref`.
    let mut no_booleans = ReplaceBoolSchemas::default();
    no_booleans.skip_additional_properties = true;
    let mut settings = SchemaSettings::draft2020_12().with_transform(no_booleans);
    (settings.meta_schema, settings.inline_subschemas) = (None, true);
    let mut schema = settings.into_generator().into_root_schema_for::<T>();

    // Arguments are an object even if there are none, and servers want it and its properties stated.
    let root = schema.ensure_object();
    if root.get("type").is_none_or(|kind| kind == "null") {
        root.insert("type".into(), json!("object"));
    }
    root.entry("properties").or_insert(json!({}));
    schema
}
