//! The tool loop over a real socket, through reqwest.

use std::{
    error::Error,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    thread::{self, JoinHandle},
};

use serde_json::{Value, json, value::to_raw_value};
use toolstream::{Decoder, Dialect, ErrorKind, Tool, Tools};

use crate::support::case::Case;

const PROMPT: &str = "What is the weather in Ankara?";

/// Answers one request with each body, in small writes, and then gives back the requests.
/// Unless it `ends_bodies`, it drops each connection without the last HTTP chunk.
fn serve(bodies: Vec<Vec<u8>>, ends_bodies: bool) -> (String, JoinHandle<Vec<Value>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let answer = move |body: Vec<u8>| {
        let (mut socket, _) = listener.accept().unwrap();
        socket.set_nodelay(true).unwrap();
        let request = read_request(&socket);
        socket.write_all(b"HTTP/1.1 200 OK\r\nconnection: close\r\ntransfer-encoding: chunked\r\n\r\n").unwrap();
        for piece in body.chunks(13).chain(ends_bodies.then_some(&[][..])) {
            socket.write_all(&[format!("{:x}\r\n", piece.len()).as_bytes(), piece, b"\r\n"].concat()).unwrap();
        }
        request
    };
    (url, thread::spawn(move || bodies.into_iter().map(answer).collect()))
}

fn read_request(socket: &TcpStream) -> Value {
    let mut reader = BufReader::new(socket);
    let head: Vec<_> = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let len = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap().parse().unwrap();
    serde_json::from_reader(reader.take(len)).unwrap()
}

/// Asks until no call is left, and returns the last text. `ran` gets the arguments of each tool that runs.
async fn converse(url: &str, ran: &mut Vec<Value>) -> Result<String, Box<dyn Error>> {
    let client = reqwest::Client::builder().no_proxy().build()?;
    let tools = Tools::new([Tool::new("get_weather", "", r#"{"type":"object"}"#)])?;
    let mut messages = vec![to_raw_value(&json!({"role": "user", "content": PROMPT}))?];
    loop {
        let mut body = tools.request_fields(Dialect::Chat)?;
        body.insert("messages".into(), to_raw_value(&messages)?);
        let mut response = client.post(url).json(&body).send().await?;
        let mut decoder = Decoder::new(Dialect::Chat);
        // A failed connection is left for the decoder to notice, as a careless host would leave it.
        while let Ok(Some(chunk)) = response.chunk().await {
            decoder.feed(&chunk).try_for_each(|event| event.map(drop))?;
        }
        let turn = decoder.finish()?;
        if turn.tool_calls().next().is_none() {
            return Ok(turn.text().into());
        }
        let replies = turn.tool_calls().map(|call| match call {
            Ok(call) => {
                ran.push(call.parse().unwrap());
                call.reply("sunny")
            }
            Err(broken) => broken.reply(),
        });
        messages.extend(turn.follow_up(replies)?);
    }
}

#[tokio::test]
async fn the_second_request_carries_the_call_and_its_result() {
    let (first, second) = (Case::named("chat/live-call.sse"), Case::named("chat/live-text.sse"));
    let (url, server) = serve(vec![first.body, second.body], true);
    let mut ran = Vec::new();
    assert_eq!(converse(&url, &mut ran).await.unwrap(), second.expected["choices"][0]["text"]);
    assert_eq!(ran, [json!({"city": "Ankara"})]);

    let id = &first.expected["choices"][0]["tool_calls"][0]["id"];
    let function = json!({"name": "get_weather", "arguments": r#"{"city": "Ankara"}"#});
    let expected = json!({
        "tools": [{"type": "function", "function": {"name": "get_weather", "parameters": {"type": "object"}}}],
        "messages": [
            {"role": "user", "content": PROMPT},
            {"role": "assistant", "content": null, "tool_calls": [{"id": id, "type": "function", "function": function}]},
            {"role": "tool", "tool_call_id": id, "content": "sunny"},
        ],
    });
    assert_eq!(server.join().unwrap()[1], expected);
}

#[tokio::test]
async fn no_tool_runs_when_the_connection_drops_in_mid_call() {
    let body = String::from_utf8(Case::named("chat/live-call.sse").body).unwrap();
    let inside_an_event = body.find(r#""ara""#).unwrap();
    for cut in [inside_an_event, body[..inside_an_event].rfind("data:").unwrap()] {
        let (url, server) = serve(vec![body[..cut].into()], false);
        let mut ran = Vec::new();
        let error = converse(&url, &mut ran).await.unwrap_err().downcast::<toolstream::Error>().unwrap();
        assert_eq!((error.kind(), ran.len(), server.join().unwrap().len()), (ErrorKind::Truncated, 0, 1));
        let broken = error.partial_turn().unwrap().tool_calls().next().unwrap().unwrap_err();
        assert_eq!(broken.raw_arguments(), r#"{"city": "Ank"#);
    }
}
