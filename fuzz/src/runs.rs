//! Builds runs of near-identical events. Only those reach the fast path, and random bytes seldom make them.

use toolstream::Dialect;

use crate::{dice::Dice, shapes};

const MAX_EVENTS: usize = 160;

pub struct WireEvent {
    /// Empty if the event has none.
    pub name: &'static str,
    pub payload: Vec<u8>,
}

/// A shape, and what its holes held last.
struct Mould {
    name: &'static str,
    start: &'static str,
    holes: Vec<Hole>,
}

struct Hole {
    kind: u8,
    value: Vec<u8>,
    text_after: &'static str,
}

pub fn events(dialect: Dialect, dice: &mut Dice<'_>) -> Vec<WireEvent> {
    let mut moulds: Vec<_> = shapes::of(dialect).iter().map(|shape| Mould::new(shape)).collect();
    let mut events = Vec::new();
    while !dice.is_spent() && events.len() < MAX_EVENTS {
        let first = dice.below(moulds.len());
        let second = if dice.one_in(4) { dice.below(moulds.len()) } else { first };
        let varying_holes = dice.byte();
        for step in 0..dice.pick(&[1, 1, 2, 4, 6, 12]) {
            let mould = &mut moulds[[first, second][step % 2]];
            let varying_holes = if dice.one_in(8) { dice.byte() } else { varying_holes };
            mould.refill(varying_holes, dice);
            let mut event = mould.cast();
            if dice.one_in(100) {
                mutate(&mut event.payload, dice);
            }
            events.push(event);
        }
    }
    events
}

pub fn mutate(bytes: &mut Vec<u8>, dice: &mut Dice<'_>) {
    let start = dice.below(bytes.len() + 1);
    let end = bytes.len().min(start + dice.below(3));
    bytes.splice(start..end, dice.bytes(4).iter().copied());
}

impl Mould {
    fn new(shape: &'static str) -> Self {
        let (name, payload) = shape.split_once(' ').expect("a name and a payload");
        let mut pieces = payload.split('$');
        let start = pieces.next().unwrap_or_default();
        let holes = pieces.map(|piece| {
            let kind = piece.as_bytes()[0];
            Hole { kind, value: filling(kind, &mut Dice(&[])), text_after: &piece[1..] }
        });
        Self { name, start, holes: holes.collect() }
    }

    /// `chosen` has a bit for each hole.
    fn refill(&mut self, chosen: u8, dice: &mut Dice<'_>) {
        for (hole, bit) in self.holes.iter_mut().zip((0..8).cycle()) {
            if chosen >> bit & 1 == 1 {
                hole.value = filling(hole.kind, dice);
            }
        }
    }

    fn cast(&self) -> WireEvent {
        let mut payload = Vec::from(self.start);
        for hole in &self.holes {
            payload.extend(&hole.value);
            payload.extend(hole.text_after.as_bytes());
        }
        WireEvent { name: self.name, payload }
    }
}

fn filling(kind: u8, dice: &mut Dice<'_>) -> Vec<u8> {
    let options: &[&str] = match kind {
        b'S' => return (0..dice.pick(&[1, 1, 2, 0, 5])).flat_map(|_| string_piece(dice)).copied().collect(),
        b'A' if dice.one_in(3) => return filling(b'S', dice),
        b'I' | b'N' | b'B' | b'F' | b'O' if dice.one_in(16) => return filling(b'V', dice),
        b'V' => return any_value(dice),
        b'A' => &[r#"{\"a\":\""#, r#"\"}"#, "x", "{}", "", r#"{\"a\":1}"#, r#"{\"b\":2}"#, "{", "}", " ", "null"],
        b'I' => &["0", "1", "2", "0", "1", "-1", "10", "200", "4294967296", "-0", "1.0", "1e0", "\"1\"", "null"],
        b'N' => &["7", "0", "12", "1790000000", "-3", "2.5", "1e3", "99999999999999999999", "null"],
        b'D' => &["id_a", "id_b", "id_c", "", r"id_\u0061", r"\ud83d"],
        b'M' => &["get", "put", "", r"g\u0065t", "_more"],
        b'T' => &TYPES,
        b'F' => &REASONS,
        b'J' => &["$.a", "$.b", "$.a.b", "$.c[0]", "$.c[1]", "$.c[1].d", "$['a']", "$.c[4000000000]", "$[0]", "$", ""],
        b'B' => &["true", "false", "null"],
        b'O' => &["{}", r#"{"a":1}"#, r#"{"b":[2]}"#, r#""{\"a\":1}""#, r#""{}""#, r#""""#, r#""{""#, "null", "{ }"],
        b'W' => &["", " ", "  ", "         ", "                  ", "\t", "", " ", "\n", "\r"],
        _ => unreachable!("a shape has the unknown hole ${}", char::from(kind)),
    };
    dice.pick(options).into()
}

const TYPES: [&str; 10] = [
    "function_call",
    "message",
    "reasoning",
    "custom_tool_call",
    "shell_call",
    "text",
    "thinking",
    "server_tool_use",
    "compaction",
    "new",
];

const REASONS: [&str; 12] = [
    "null",
    r#""""#,
    r#""stop""#,
    r#""tool_calls""#,
    r#""tool_use""#,
    r#""length""#,
    r#""STOP""#,
    r#""COMPLETE""#,
    r#""completed""#,
    r#""incomplete""#,
    r#""error""#,
    "1",
];

fn string_piece<'a>(dice: &mut Dice<'a>) -> &'a [u8] {
    const PLAIN: [&str; 6] = ["a", "hello ", " ", "é", "😀", "a run that is longer than one vector of 32 bytes"];
    const ESCAPED: [&str; 9] = [r"\n", r#"\""#, r"\\", r"\/", r"\u00e9", r"\u0000", r"\ud83d", r"\ude00", r"\uD83D"];
    const INVALID_UTF8: [&[u8]; 4] = [b"\xff", b"\xc3", b"\xf0\x9f", b"\x98\x80"];
    match dice.byte() {
        ..128 => dice.pick(&PLAIN).as_bytes(),
        128..232 => dice.pick(&ESCAPED).as_bytes(),
        232..252 => dice.pick(&INVALID_UTF8),
        _ => dice.bytes(8),
    }
}

fn any_value(dice: &mut Dice<'_>) -> Vec<u8> {
    const FIXED: [&str; 15] = [
        "null", "0", "1", "-1.5e3", "true", "false", "\"\"", "[]", "{}", "[ ]", "{ }", "[null]", "[{}]", " 1 ", " null",
    ];
    let wrap = |before: &str, inside: Vec<u8>, after: &str| [before.as_bytes(), &inside, after.as_bytes()].concat();
    match dice.byte() {
        ..128 => dice.pick(&FIXED).into(),
        128..192 => wrap("\"", filling(b'S', dice), "\""),
        192..216 => wrap("[", any_value(dice), "]"),
        216..244 => wrap("{\"text\":", any_value(dice), "}"),
        244..250 => wrap("[", filling(b'W', dice), "1]"),
        _ => {
            let depth = 118 + dice.below(12); // Around the limit, wherever the hole is.
            wrap(&"[".repeat(depth), Vec::new(), &"]".repeat(depth))
        }
    }
}
