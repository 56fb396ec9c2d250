//! Checking a call against its tool's JSON Schema.

use std::{assert_matches, io, net::TcpListener, path::Path};

use serde_json::{Value, json};
use toolstream::{Tool, Tools, ToolsError, Validator};

use crate::tools::call_to;

fn validator(schema: Value) -> Result<Validator, ToolsError> {
    Validator::new(&Tools::new([Tool::raw("raw", "{}"), Tool::new("f", "", schema)])?)
}

#[test]
fn a_failure_names_the_path_and_the_problem() {
    let rows = json!({"type": "array", "items": {"$ref": "#/$defs/row"}});
    let validator =
        validator(json!({"properties": {"rows": rows}, "required": ["rows"], "$defs": {"row": {"minimum": 1}}}));
    let check = |name, arguments| validator.as_ref().unwrap().check(&call_to(name, arguments));
    assert_eq!(check("f", r#"{"rows":[1]}"#), Ok(json!({"rows": [1]})));
    assert_eq!(check("raw", "{}"), Ok(json!({})));
    let failures = [
        ("f", r#"{"rows":[1,0]}"#, Some("/rows/1"), "at /rows/1: 0 is less than the minimum of 1"),
        ("f", "{}", Some(""), r#"at the top level: "rows" is a required property"#),
        ("g", "{}", None, "The tools are: raw, f"),
    ];
    for (name, arguments, path, words) in failures {
        let invalid = check(name, arguments).unwrap_err();
        assert_eq!(invalid.path(), path);
        assert!(invalid.to_string().ends_with(words), "{invalid}");
    }
}

#[test]
fn a_failure_stays_short_however_much_is_wrong() {
    let validator = validator(json!({"properties": {"rows": {"items": {"type": "integer"}}}})).unwrap();
    let arguments = json!({"rows": vec!["é".repeat(1000); 20]}).to_string();
    let message = validator.check(&call_to("f", &arguments)).unwrap_err().to_string();
    assert!(message.chars().count() < 2000 && message.ends_with(r#"is not of type "integer""#), "{message}");
}

#[test]
fn an_invalid_schema_is_refused_by_name() {
    assert_matches!(validator(json!({"type": 7})), Err(ToolsError::InvalidTool { name, .. }) if name == "f");
}

#[test]
fn a_reference_is_never_fetched() {
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("referenced-schema.json");
    std::fs::write(&file, "{}").unwrap();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();

    let file_url = reqwest::Url::from_file_path(file).unwrap().to_string();
    for url in [file_url, format!("http://{}/schema.json", server.local_addr().unwrap())] {
        let error = validator(json!({"$ref": url})).unwrap_err();
        assert!(error.to_string().contains("may refer only to itself"), "{error}");
    }
    assert_eq!(server.accept().unwrap_err().kind(), io::ErrorKind::WouldBlock);
}

#[test]
fn a_rust_type_gives_a_self_contained_schema() {
    #[derive(Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
    struct Trip {
        /// Where to go.
        to: Place,
    }
    #[derive(Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
    struct Place {
        city: String,
    }
    let tool = Tool::of::<Trip>("f", "");
    let schema = tool.schema().unwrap();
    assert!(schema.contains("Where to go.") && !schema.contains('$'), "{schema}");

    let validator = Validator::new(&Tools::new([tool]).unwrap()).unwrap();
    let good = validator.check(&call_to("f", r#"{"to":{"city":"Lima"}}"#)).unwrap();
    assert_eq!(serde_json::from_value::<Trip>(good).unwrap(), Trip { to: Place { city: "Lima".into() } });
    assert_eq!(validator.check(&call_to("f", r#"{"to":{"city":1}}"#)).unwrap_err().path(), Some("/to/city"));
}

#[test]
fn a_type_with_no_fields_gives_an_object_with_no_properties() {
    #[derive(schemars::JsonSchema)]
    struct Empty {}
    for tool in [Tool::of::<()>("f", ""), Tool::of::<Empty>("f", "")] {
        let schema: Value = serde_json::from_str(tool.schema().unwrap()).unwrap();
        assert_eq!((&schema["type"], &schema["properties"]), (&json!("object"), &json!({})));
        assert_eq!(Validator::new(&Tools::new([tool]).unwrap()).unwrap().check(&call_to("f", "{}")), Ok(json!({})));
    }
}

#[test]
fn a_field_of_any_type_has_an_object_for_its_schema() {
    #[derive(serde::Serialize, schemars::JsonSchema)]
    struct Setting {
        value: Value,
    }
    assert!(Tool::of::<Setting>("f", "").schema().unwrap().contains(r#""value":{}"#));
}

#[test]
fn a_failure_says_what_each_alternative_wants() {
    let unit = json!({"anyOf": [{"oneOf": [{"const": "C"}, {"const": "F"}]}, {"type": "null"}]});
    let invalid = validator(json!({"properties": {"u": unit}})).unwrap().check(&call_to("f", r#"{"u":"K"}"#));
    let words = r#"at /u: "C" was expected, or at /u: "F" was expected, or at /u: "K" is not of type "null""#;
    assert_eq!(invalid.unwrap_err().to_string(), format!(r#"invalid arguments for "f": {words}"#));
}

/// Collecting every error would take 2^50 steps.
#[test]
fn a_wrong_leaf_deep_in_a_recursive_schema_is_found() {
    let node = |op| json!({"type": "object", "properties": {"op": {"const": op}, "x": {"$ref": "#/$defs/e"}}});
    let unions = [
        json!({"anyOf": [node("a"), node("b"), {"type": "integer"}]}),
        json!({"oneOf": [{"$ref": "#/$defs/a"}, {"$ref": "#/$defs/b"}]}),
        json!({"allOf": [node("b"), node("b")]}),
    ];
    let call = |depth| call_to("f", &(r#"{"op":"b","x":"#.repeat(depth) + "null" + &"}".repeat(depth)));
    for union in unions {
        let schema = json!({"$ref": "#/$defs/e", "$defs": {"e": union, "a": node("a"), "b": node("b")}});
        let validator = validator(schema).unwrap();
        assert!(validator.check(&call(127)).unwrap_err().to_string().contains("/x/x"));
        let message = validator.check(&call(50)).unwrap_err().to_string();
        let first = message.split(", or ").next().unwrap().split("; ").next().unwrap();
        assert!(first.ends_with(r#"/x/x: null is not of type "object""#), "{message}");
    }
}

#[test]
fn a_failure_is_explained_behind_a_pointer_or_an_anchor() {
    let (wrong, target) = (call_to("f", r#"{"a/b é":["x"]}"#), json!({"$anchor": "n", "type": "integer"}));
    for reference in ["#/$defs/n", "#n", "#/properties/other/anyOf/0"] {
        let schema = json!({
            "properties": {"a/b é": {"$ref": "#/$defs/a%20list"}, "other": {"anyOf": [{"$ref": "#/$defs/n"}]}},
            "$defs": {"n": target, "a list": {"items": {"$ref": reference}}},
        });
        let invalid = validator(schema).unwrap().check(&wrong).unwrap_err();
        assert_eq!(invalid.path(), Some("/a~1b é/0"));
        assert!(invalid.to_string().ends_with(r#""x" is not of type "integer""#), "{reference}: {invalid}");
    }
}

#[test]
fn a_reference_that_leads_back_to_itself_ends_the_search() {
    let schema = json!({"anyOf": [{"required": ["a"]}, {"$ref": "#", "required": ["b"]}]});
    let message = validator(schema).unwrap().check(&call_to("f", "{}")).unwrap_err().to_string();
    assert!(message.contains(r#""a" is a required property"#), "{message}");
}

#[test]
fn a_reference_brings_no_false_problem() {
    let (leaf, tree) = (json!({"properties": {"a": {}}}), json!({"properties": {"a": {"$ref": "#/$defs/t"}}}));
    for target in [leaf, tree] {
        let closed = json!({"$ref": "#/$defs/t", "unevaluatedProperties": false});
        let schema = json!({"properties": {"l": closed, "n": {"type": "integer"}}, "$defs": {"t": target}});
        let invalid = validator(schema).unwrap().check(&call_to("f", r#"{"l":{"a":1},"n":"y"}"#)).unwrap_err();
        assert_eq!(invalid.to_string(), r#"invalid arguments for "f": at /n: "y" is not of type "integer""#);
    }
}

#[test]
fn the_closest_of_many_alternatives_is_explained_first_though_the_value_is_large() {
    let variants =
        Vec::from_iter((0..30).map(
            |kind| json!({"properties": {"kind": {"const": kind}, "mode": {"enum": ["a"]}, "next": {"$ref": "#"}}}),
        ));
    let references = Vec::from_iter((0..30).map(|kind| json!({"$ref": format!("#/variants/{kind}")})));
    let validator = validator(json!({"oneOf": references, "variants": variants})).unwrap();
    let arguments = json!({"kind": 20, "mode": "b", "text": "x".repeat(100_000)}).to_string();
    let message = validator.check(&call_to("f", &arguments)).unwrap_err().to_string();
    assert!(message.starts_with(r#"invalid arguments for "f": at /mode: "b" is not"#), "{message}");
}
