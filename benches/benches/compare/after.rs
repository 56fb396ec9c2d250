//! What a caller does with a finished call: parse it, validate it and answer it.

use std::hint::black_box;

use criterion::Criterion;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use toolstream::{Tool, ToolCall, Tools, Turn, Validator};
use toolstream_benches::{
    contest::Contest,
    documents::{file_write, table_rows},
    generated, ours,
};

#[derive(Deserialize, PartialEq)]
struct FileWrite {
    path: String,
    content: String,
}

#[derive(Deserialize, PartialEq)]
struct Table {
    table: String,
    rows: Vec<Row>,
}

#[derive(Deserialize, PartialEq)]
struct Row {
    id: u64,
    name: String,
    price: f64,
    active: bool,
    tags: Vec<String>,
}

pub fn run(criterion: &mut Criterion) {
    let object =
        |properties: Value| json!({ "type": "object", "properties": properties, "additionalProperties": false });
    let (string, number) = (json!({ "type": "string" }), json!({ "type": "number", "minimum": 0 }));
    let tags = json!({ "type": "array", "items": string });
    let row =
        object(json!({ "id": number, "name": string, "price": number, "active": { "type": "boolean" }, "tags": tags }));
    let table_schema = object(json!({ "table": string, "rows": { "type": "array", "items": row } }));
    let file_schema = object(json!({ "path": string, "content": string }));
    for (size, len) in [("small", 200), ("1mb", 1_000_000)] {
        handle::<FileWrite>(criterion, &format!("file-write-{size}"), &file_write(len), &file_schema);
        handle::<Table>(criterion, &format!("table-rows-{size}"), &table_rows(len), &table_schema);
    }
}

fn handle<T: DeserializeOwned + PartialEq>(criterion: &mut Criterion, name: &str, arguments: &str, schema: &Value) {
    let turn = ours::by_block(&generated::chat_reply(generated::calls(arguments, 1)));
    let call = turn.tool_calls().flatten().next().expect("a good call");
    let expected: T = serde_json::from_str(arguments).expect("arguments that fit their type");
    let mut contest = Contest::of_bytes(criterion, "after", name, arguments.len());
    contest.time_checked(
        "toolstream-parse",
        || black_box(call).parse::<T>(),
        |got| got.is_ok_and(|got| got == expected),
    );
    contest.time_checked(
        "parse_simd",
        || black_box(call).parse_simd::<T>(),
        |got| got.is_ok_and(|got| got == expected),
    );
    validate(&mut contest, call, schema);
    follow_up(&mut contest, &turn, call);
}

fn validate(contest: &mut Contest<'_>, call: &ToolCall, schema: &Value) {
    let tools = Tools::new([Tool::new(call.name(), "", schema)]).expect("a valid tool");
    let validator = Validator::new(&tools).expect("a valid schema");
    contest.time_checked("validate", || validator.check(black_box(call)), |value| value.is_ok_and(|v| v.is_object()));
}

fn follow_up(contest: &mut Contest<'_>, turn: &Turn, call: &ToolCall) {
    let answer = || black_box(turn).follow_up([call.reply("done")]).expect("a reply for each call");
    contest.time_checked("follow_up", answer, |messages| {
        let replay: Value = serde_json::from_str(messages[0].get()).expect("JSON");
        messages.len() == 2 && replay["tool_calls"][0]["function"]["arguments"] == call.arguments()
    });
}
