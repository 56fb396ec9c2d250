//! Tool definitions in each request format, and reading a call's arguments.

use std::assert_matches;

use serde::Deserialize;
use serde_json::{Value, json};
use toolstream::{Dialect, Dialect::*, Event, Tool, ToolCall, ToolChoice, Tools, ToolsError};

use crate::support::{run::decode, wire::chat};

const SCHEMA: &str = r#"{"type":"object"}"#;

pub fn call_to(name: &str, arguments: &str) -> ToolCall {
    let run = decode(Chat, chat::stream([chat::entry(0, "a", name, arguments)]));
    run.turn().tool_calls().next().unwrap().unwrap().clone()
}

fn tool() -> Tool {
    Tool::new("f", "Does it", SCHEMA)
}

fn tools() -> Tools {
    Tools::new([tool()]).unwrap()
}

/// The fields, or `None` if the dialect cannot express them.
fn fields(tools: &Tools, dialect: Dialect) -> Option<Value> {
    match tools.request_fields(dialect) {
        Ok(fields) => Some(serde_json::to_value(fields).unwrap()),
        Err(ToolsError::Unsupported { dialect: named, .. }) if named == dialect => None,
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn definitions() {
    let (name, description, schema) = ("f", "Does it", json!({"type": "object"}));
    let function =
        json!({"type": "function", "function": {"name": name, "description": description, "parameters": schema}});
    let flat =
        json!({"type": "function", "name": name, "description": description, "parameters": schema, "strict": false});
    let declaration = json!({"name": name, "description": description, "parametersJsonSchema": schema});
    let spec = json!({"name": name, "description": description, "inputSchema": {"json": schema}});
    let expected = [
        (Chat, json!({"tools": [function]})),
        (Responses, json!({"tools": [flat]})),
        (Anthropic, json!({"tools": [{"name": name, "description": description, "input_schema": schema}]})),
        (Gemini, json!({"tools": [{"functionDeclarations": [declaration]}]})),
        (Ollama, json!({"tools": [function]})),
        (Cohere, json!({"tools": [function]})),
        (Bedrock, json!({"toolConfig": {"tools": [{"toolSpec": spec}]}})),
    ];
    for (dialect, expected) in expected {
        assert_eq!(fields(&tools(), dialect), Some(expected), "{dialect}");
        assert_eq!(fields(&Tools::default(), dialect), Some(json!({})), "{dialect}");
    }
}

#[test]
fn a_choice_is_written_or_refused_but_never_changed() {
    let (refused, left_out) = (json!("refused"), Value::Null);
    let gemini = |mode| json!({"mode": mode});
    let expected = [
        (Chat, "/tool_choice", json!(["auto", "none", "required", {"type": "function", "function": {"name": "f"}}])),
        (Responses, "/tool_choice", json!(["auto", "none", "required", {"type": "function", "name": "f"}])),
        (
            Anthropic,
            "/tool_choice",
            json!([{"type": "auto"}, {"type": "none"}, {"type": "any"}, {"type": "tool", "name": "f"}]),
        ),
        (
            Gemini,
            "/toolConfig/functionCallingConfig",
            json!([gemini("AUTO"), gemini("NONE"), gemini("ANY"), {"mode": "ANY", "allowedFunctionNames": ["f"]}]),
        ),
        (Ollama, "/tool_choice", json!([left_out, refused, refused, refused])),
        (Cohere, "/tool_choice", json!([left_out, "NONE", "REQUIRED", refused])),
        (Bedrock, "/toolConfig/toolChoice", json!([{"auto": {}}, refused, {"any": {}}, {"tool": {"name": "f"}}])),
    ];
    for (dialect, pointer, expected) in expected {
        let choices = [ToolChoice::Auto, ToolChoice::None, ToolChoice::Required, ToolChoice::Function("f".into())];
        let written = choices.map(|choice| match fields(&tools().with_choice(choice), dialect) {
            Some(fields) => fields.pointer(pointer).cloned().unwrap_or_default(),
            None => refused.clone(),
        });
        assert_eq!(json!(written), expected, "{dialect}");
    }
}

#[test]
fn a_ban_on_parallel_calls_is_written_or_refused() {
    let serial = tools().with_parallel_calls(false);
    for dialect in [Chat, Responses] {
        assert_eq!(fields(&serial, dialect).unwrap()["parallel_tool_calls"], false);
    }
    let anthropic = |tools: &Tools| fields(tools, Anthropic).unwrap()["tool_choice"].take();
    assert_eq!(anthropic(&serial), json!({"type": "auto", "disable_parallel_tool_use": true}));
    assert_eq!(anthropic(&serial.clone().with_choice(ToolChoice::None)), json!({"type": "none"}));
    for dialect in [Gemini, Ollama, Cohere, Bedrock] {
        assert_eq!(fields(&serial, dialect), None);
        assert_eq!(fields(&tools().with_parallel_calls(true), dialect), fields(&tools(), dialect));
    }
}

#[test]
fn gemini_gets_a_calling_mode_only_beside_functions() {
    let config = |raw| {
        let tools = Tools::new([Tool::raw("f", raw)]).unwrap().with_choice(ToolChoice::None);
        fields(&tools, Gemini).unwrap()["toolConfig"].take()
    };
    assert_eq!(config(json!({"googleSearch": {}})), Value::Null);
    let search = Tools::new([Tool::raw("f", json!({"googleSearch": {}}))]).unwrap();
    assert_eq!(fields(&search.with_choice(ToolChoice::Required), Gemini), None);
    assert_eq!(
        config(json!({"functionDeclarations": [{"name": "f"}]})),
        json!({"functionCallingConfig": {"mode": "NONE"}})
    );
}

#[test]
fn strictness_is_written_or_refused() {
    let strict = Tools::new([tool().strict(true)]).unwrap();
    let places = [
        (Chat, "/tools/0/function/strict", json!(true)),
        (Responses, "/tools/0/strict", json!(true)),
        (Anthropic, "/tools/0/strict", json!(true)),
        (Gemini, "/toolConfig/functionCallingConfig/mode", json!("VALIDATED")),
        (Cohere, "/strict_tools", json!(true)),
        (Bedrock, "/toolConfig/tools/0/toolSpec/strict", json!(true)),
    ];
    for (dialect, pointer, value) in places {
        assert_eq!(fields(&strict, dialect).unwrap().pointer(pointer), Some(&value), "{dialect}");
    }
    assert_eq!(
        strict.request_fields(Ollama).unwrap_err().to_string(),
        "the ollama dialect cannot express a strict tool"
    );
    assert_eq!(fields(&Tools::new([tool().strict(true), Tool::new("g", "", SCHEMA)]).unwrap(), Cohere), None);
}

#[test]
fn schemas_and_raw_definitions_go_out_as_written() {
    let tools = Tools::new([Tool::new("f", "", r#"{"z":1.0,"a":2}"#), Tool::raw("bash", r#"{"type":"bash_1"}"#)]);
    let written = tools.unwrap().request_fields(Anthropic).unwrap();
    assert_eq!(written["tools"].get(), r#"[{"name":"f","input_schema":{"z":1.0,"a":2}},{"type":"bash_1"}]"#);
}

#[test]
fn unusable_tools_and_choices_are_refused() {
    for bad in
        [tool(), Tool::new("", "", SCHEMA), Tool::new("g", "", "{"), Tool::new("g", "", "[]"), Tool::raw("g", "1")]
    {
        let error = Tools::new([tool(), bad.clone()]).unwrap_err();
        assert_matches!(&error, ToolsError::InvalidTool { name, .. } if name == bad.name());
    }
    for unmet in
        [tools().with_choice(ToolChoice::Function("g".into())), Tools::default().with_choice(ToolChoice::Required)]
    {
        assert_matches!(unmet.request_fields(Chat), Err(ToolsError::InvalidChoice { .. }));
    }
}

#[test]
fn a_call_to_an_unknown_tool_is_told_the_known_ones() {
    assert_eq!(tools().check(&call_to("f", "{}")), Ok(&tool()));
    let invalid = tools().check(&call_to("g", "{}")).unwrap_err();
    assert_eq!((&*invalid.to_string(), invalid.path()), (r#"there is no tool named "g". The tools are: f"#, None));
}

#[test]
fn a_call_in_a_namespace_is_not_for_the_function_of_the_same_name() {
    let tools = Tools::new([tool(), Tool::raw("crm", json!({"type": "namespace", "name": "crm"}))]).unwrap();
    let check = |namespace: &str| {
        let item =
            json!({"type": "function_call", "call_id": "c", "namespace": namespace, "name": "f", "arguments": "{}"});
        let reply = json!({"object": "response", "status": "completed", "output": [item]});
        let run = decode(Dialect::Responses, reply.to_string());
        let Event::ToolCallStart { namespace: shown, .. } = &run.events[1] else { panic!("{run:?}") };
        assert_eq!(shown.as_deref(), Some(namespace));
        let call = run.turn().tool_calls().next().unwrap().unwrap();
        tools.check(call).map(Tool::name).map_err(|invalid| invalid.to_string())
    };
    assert_eq!((check("crm"), check("f")), (Ok("crm"), Ok("f")));
    assert_eq!(check("mail").unwrap_err(), r#"there is no tool named "f" in "mail". The tools are: f, crm"#);
}

#[test]
fn no_arguments_parse_as_a_type_with_no_fields() {
    #[derive(Debug, Deserialize, PartialEq)]
    struct Unit;
    assert_eq!(call_to("f", "").parse::<Unit>().unwrap(), Unit);
    assert!(call_to("f", r#"{"a":1}"#).parse::<Unit>().is_err());
    assert!(
        call_to("f", "{}").parse::<Option<Order<String>>>().unwrap_err().to_string().contains("missing field `item`")
    );
    #[cfg(feature = "simd-json")]
    assert_eq!(call_to("f", "{}").parse_simd::<Unit>().unwrap(), Unit);
}

#[derive(Debug, Deserialize, PartialEq)]
struct Order<S> {
    item: S,
    count: u64,
}

#[test]
fn parse_borrows_and_fails_on_the_callers_type() {
    let call = call_to("f", r#"{"item":"mug","count":18446744073709551615}"#);
    assert_eq!(call.parse::<Order<&str>>().unwrap(), Order { item: "mug", count: u64::MAX });
    assert!(call.parse::<Order<bool>>().unwrap_err().is_data());
}

#[cfg(feature = "simd-json")]
#[test]
fn parse_simd_agrees_with_parse_and_leaves_the_call_alone() {
    let text = json!({"item": "é\n\"😀".repeat(5000), "count": u64::MAX}).to_string();
    let call = call_to("f", &text);
    assert_eq!(call.parse_simd::<Order<String>>().unwrap(), call.parse().unwrap());
    assert!(call.parse_simd::<Order<bool>>().is_err());
    assert_eq!(call.arguments(), text);

    let free_text = crate::support::case::Case::named("chat/custom-tool.sse").whole();
    assert_eq!(free_text.turn().tool_calls().next().unwrap().unwrap().parse_simd::<String>().unwrap(), "{}{} hold 20");
}
