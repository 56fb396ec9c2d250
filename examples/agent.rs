//! A whole agent: it offers a tool, streams each turn, checks and answers every call, and goes on until none is left.
//!
//! ```text
//! API_KEY=… cargo run --example agent --all-features -- --base-url URL --model NAME "What is the weather in Ankara?"
//! ```

use std::{env, io::Write, process::ExitCode};

use clap::Parser;
use futures::TryStreamExt;
use serde_json::{Value, json, value::to_raw_value};
use toolstream::{Decoder, Dialect, Event, FinishReason, Reply, Tool, ToolCall, Tools, Turn, Update, Validator};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Asks a model that can look up the weather. The key, if the server needs one, comes from API_KEY.
#[derive(Parser)]
struct Arguments {
    /// Such as http://127.0.0.1:8080/v1
    #[arg(long)]
    base_url: String,
    #[arg(long)]
    model: String,
    /// chat, responses or anthropic
    #[arg(long, default_value = "chat")]
    dialect: Dialect,
    #[arg(long, default_value_t = 8)]
    max_turns: u64,
    prompt: String,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Weather {
    city: String,
}

fn get_weather(Weather { city }: Weather) -> String {
    format!("It is 21 degrees and sunny in {city}.")
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let outcome = converse(Arguments::parse()).await.inspect_err(|error| eprintln!("agent: {error}"));
    if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

async fn converse(Arguments { base_url, model, dialect, max_turns, prompt }: Arguments) -> Result<()> {
    let (path, history_field, token_limit_field) = match dialect {
        Dialect::Chat => ("chat/completions", "messages", "max_completion_tokens"),
        Dialect::Responses => ("responses", "input", "max_output_tokens"),
        Dialect::Anthropic => ("messages", "messages", "max_tokens"),
        other => return Err(format!("this example does not know the endpoint of {other}").into()),
    };
    let tools = Tools::new([Tool::of::<Weather>("get_weather", "Get the current weather in a city")])?;
    let validator = Validator::new(&tools)?;
    let mut body = tools.request_fields(dialect)?;
    let settings =
        [("model", json!(model)), ("stream", json!(true)), ("temperature", json!(0)), (token_limit_field, json!(1024))];
    for (field, value) in settings {
        body.insert(field.into(), to_raw_value(&value)?);
    }

    let client = reqwest::Client::new();
    let mut history = vec![to_raw_value(&json!({"role": "user", "content": prompt}))?];
    for turn_number in 0..max_turns {
        body.insert(history_field.into(), to_raw_value(&history)?);
        let request = client.post(format!("{}/{path}", base_url.trim_end_matches('/'))).json(&body);
        let request = match (dialect, env::var("API_KEY")) {
            (Dialect::Anthropic, Ok(key)) => request.header("x-api-key", key).header("anthropic-version", "2023-06-01"),
            (_, Ok(key)) => request.bearer_auth(key),
            (_, Err(_)) => request,
        };
        // The status needs no check, since the decoder reads error bodies too.
        let turn = show(Decoder::new(dialect).with_seed(turn_number), request.send().await?).await?;
        let is_paused = turn.finish().is_some_and(|finish| finish.reason() == FinishReason::Paused);
        if turn.tool_calls().next().is_none() && !is_paused {
            return Ok(());
        }
        let replies = turn.tool_calls().map(|call| match call {
            Ok(call) => answer(call, &validator),
            Err(broken) => broken.reply(),
        });
        history.extend(turn.follow_up(replies)?);
    }
    Err(format!("stopped at --max-turns {max_turns}").into())
}

/// Prints text and calls as they arrive.
async fn show(decoder: Decoder, response: reqwest::Response) -> Result<Turn> {
    let mut updates = decoder.stream(response.bytes_stream());
    loop {
        match updates.try_next().await?.ok_or("the stream gave no turn")? {
            Update::Event(Event::Text { text, .. } | Event::ToolCallFragment { text, .. }) => print!("{text}"),
            Update::Event(Event::ToolCallStart { name, .. }) => print!("\n-> {name} "),
            Update::Event(_) => {}
            Update::Turn(turn) => {
                println!();
                return Ok(*turn);
            }
        }
        std::io::stdout().flush()?;
    }
}

fn answer(call: &ToolCall, validator: &Validator) -> Reply {
    let run = |arguments: Value| Ok(get_weather(serde_json::from_value(arguments)?));
    let result: Result<String> = validator.check(call).map_err(Into::into).and_then(run);
    let result = result.inspect(|output| println!("<- {output}")).inspect_err(|why| println!("<- error: {why}"));
    result.map_or_else(|why| call.fail(why), |output| call.reply(output))
}
