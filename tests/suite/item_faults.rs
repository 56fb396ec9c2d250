//! Responses turns of two items, as a server with any one or two faults would stream them.

use serde_json::{Value, json};
use toolstream::{Decoder, Dialect};

use crate::support::{run::run, wire::sse};

const X: &str = r#"{"x":1}"#;
const Y: &str = r#"{"y":2}"#;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Item {
    Call(&'static str, &'static str),
    Text(&'static str),
    Hosted,
}
use Item::*;

const TURNS: [[Item; 2]; 10] = [
    [Call("f", X), Call("g", Y)],
    [Call("f", X), Call("f", Y)],
    [Call("f", X), Call("f", X)],
    [Call("f", X), Call("f", "{}")],
    [Call("f", "{}"), Call("f", X)],
    [Call("f", X), Call("g", "{}")],
    [Text("One."), Call("f", X)],
    [Text("One."), Text("Two.")],
    [Hosted, Call("f", X)],
    [Call("f", X), Hosted],
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Added,
    Fragment(usize),
    Whole,
    Done,
    Listed,
}
use Step::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    NoIndex,
    OneIndex,
    NoIndexWhenAdded,
    NoIndexOnFragments,
    NoIndexWhenDone,
    NoItemId,
    OneItemId,
    ItemIdRotates,
    NoCallId,
    OneCallId,
    CallIdLate,
    CallIdChanges,
    NeverAdded,
    AddedTwice,
    AddedAfterFragments,
    AddedAfterDone,
    NeverDone,
    DoneTwice,
    DoneEmpty,
    DoneDeferred,
    Interleaved,
}
use Fault::*;

/// A server has at most one fault of each family.
const FAMILIES: [&[Fault]; 6] = [
    &[NoIndex, OneIndex, NoIndexWhenAdded, NoIndexOnFragments, NoIndexWhenDone],
    &[NoItemId, OneItemId, ItemIdRotates],
    &[NoCallId, OneCallId, CallIdLate, CallIdChanges],
    &[NeverAdded, AddedTwice, AddedAfterFragments, AddedAfterDone],
    &[NeverDone, DoneTwice, DoneEmpty],
    &[DoneDeferred, Interleaved],
];

#[derive(Debug)]
struct Server {
    faults: Vec<Fault>,
    streams: &'static [Step],
    sums_up: bool,
}

impl Server {
    fn all() -> Vec<Self> {
        let mut mixes = vec![vec![]];
        for family in FAMILIES {
            let smaller = mixes.iter().filter(|mix| mix.len() < 2);
            let larger: Vec<_> =
                smaller.flat_map(|mix| family.iter().map(|&one| [&mix[..], &[one]].concat())).collect();
            mixes.extend(larger);
        }
        let styles: [&[Step]; 3] = [&[Fragment(0), Fragment(1), Whole], &[Fragment(0), Fragment(1)], &[]];
        let mut servers = Vec::new();
        for (faults, streams) in mixes.iter().flat_map(|mix| styles.map(|streams| (mix, streams))) {
            servers.extend([true, false].map(|sums_up| Self { faults: faults.clone(), streams, sums_up }));
        }
        // These would never send the arguments.
        servers.retain(|server| !server.streams.is_empty() || !server.has(NeverDone) && !server.has(DoneEmpty));
        servers.retain(|server| !(server.has(NeverAdded) && server.has(NeverDone)));
        servers
    }

    fn has(&self, fault: Fault) -> bool {
        self.faults.contains(&fault)
    }

    /// Which item each event is about, and what it says.
    fn order(&self) -> Vec<(usize, Step)> {
        let times = |step, never, twice| vec![step; 1 + usize::from(self.has(twice)) - usize::from(self.has(never))];
        let (added, done) = (times(Added, NeverAdded, AddedTwice), times(Done, NeverDone, DoneTwice));
        let steps = match () {
            _ if self.has(AddedAfterFragments) => [self.streams, &added, &done],
            _ if self.has(AddedAfterDone) => [self.streams, &done, &added],
            _ => [&added, self.streams, &done],
        };
        let steps = steps.concat();
        let mut order: Vec<_> = (0..2).flat_map(|item| (0..steps.len()).map(move |step| (item, step))).collect();
        if self.has(Interleaved) {
            order.sort_by_key(|&(_, step)| step);
        } else if self.has(DoneDeferred) {
            order.sort_by_key(|&(_, step)| steps[..=step].iter().any(|step| matches!(step, Whole | Done)));
        }
        order.into_iter().map(|(item, step)| (item, steps[step])).collect()
    }

    fn index(&self, place: usize, step: Step) -> Option<usize> {
        let fault = match step {
            Added => NoIndexWhenAdded,
            Done => NoIndexWhenDone,
            _ => NoIndexOnFragments,
        };
        (!self.has(NoIndex) && !self.has(fault)).then_some(if self.has(OneIndex) { 0 } else { place })
    }

    fn item_id(&self, place: usize, serial: usize) -> Option<String> {
        let id = if self.has(ItemIdRotates) { serial } else { place };
        (!self.has(NoItemId)).then(|| format!("item_{}", if self.has(OneItemId) { 0 } else { id }))
    }

    fn call_id(&self, place: usize, step: Step) -> Option<String> {
        let is_missing = self.has(NoCallId) || self.has(CallIdLate) && step == Added;
        let id = if self.has(CallIdChanges) && step == Added { place + 2 } else { place };
        (!is_missing).then(|| format!("call_{}", if self.has(OneCallId) { 0 } else { id }))
    }

    fn body(&self, turn: [Item; 2]) -> String {
        let listed = (0..2).filter(|_| self.sums_up).map(|place| (place, Listed));
        let (mut events, mut output) = (Vec::new(), Vec::new());
        for (serial, (place, step)) in self.order().into_iter().chain(listed).enumerate() {
            let (index, id) = (self.index(place, step), self.item_id(place, serial));
            let (kind, key, text) = match turn[place] {
                Call(_, arguments) => ("function_call_arguments", "arguments", arguments),
                Text(text) => ("output_text", "text", text),
                Hosted if matches!(step, Fragment(_) | Whole) => continue,
                Hosted => ("", "", ""),
            };
            let item = || {
                let text = if step == Added || step == Done && self.has(DoneEmpty) { "" } else { text };
                let status = if step == Added { "in_progress" } else { "completed" };
                match turn[place] {
                    Call(name, _) => {
                        let call_id = self.call_id(place, step);
                        json!({"type": "function_call", "id": id, "call_id": call_id, "name": name, "arguments": text})
                    }
                    Text(_) => json!({"type": "message", "id": id, "content": [{"text": text}], "status": status}),
                    Hosted => json!({"type": "web_search_call", "id": id, "status": status}),
                }
            };
            let (name, mut event) = match step {
                Added => ("output_item.added".into(), json!({"item": item()})),
                Done => ("output_item.done".into(), json!({"item": item()})),
                Whole => (format!("{kind}.done"), json!({"item_id": id, key: text})),
                Fragment(half) => {
                    let halves: [_; 2] = text.split_at(text.len() / 2).into();
                    (format!("{kind}.delta"), json!({"item_id": id, "delta": halves[half]}))
                }
                Listed => {
                    output.push(item());
                    continue;
                }
            };
            (event["type"], event["output_index"]) = (format!("response.{name}").into(), index.into());
            events.push(event);
        }
        events.push(json!({"type": "response.completed", "response": {"status": "completed", "output": output}}));
        sse(events)
    }
}

/// The calls, the text, and how many hosted items go back.
type Outcome = (Vec<String>, String, usize);

fn expected(turn: [Item; 2]) -> Outcome {
    let mut outcome = Outcome::default();
    for item in turn {
        match item {
            Call(name, arguments) => outcome.0.push(format!("{name} {arguments}")),
            Text(text) => outcome.1 += text,
            Hosted => outcome.2 += 1,
        }
    }
    outcome.0.sort();
    outcome
}

fn decoded(body: &str) -> Outcome {
    let run = run(Decoder::new(Dialect::Responses), [body]);
    let show = |(_, name, verdict)| match verdict {
        Ok(arguments) => format!("{name} {arguments}"),
        Err(reason) => format!("{name} {reason:?}"),
    };
    let mut calls: Vec<_> = run.calls().into_iter().map(show).collect();
    calls.sort();
    let replay: Vec<Value> = serde_json::from_value(serde_json::to_value(run.turn().replay()).unwrap()).unwrap();
    (calls, run.turn().text().into(), replay.iter().filter(|item| item["type"] == "web_search_call").count())
}

#[test]
fn two_faults_neither_lose_nor_double_nor_alter_an_item() {
    for server in Server::all() {
        for turn in TURNS {
            let body = server.body(turn);
            assert_eq!(decoded(&body), expected(turn), "{server:?}\n{body}");
        }
    }
}
