//! Writes AWS event-stream frames with correct CRCs, which random bytes would never have.

const STRING_TYPE: u8 = 7;

pub fn header(name: &str, value: &[u8]) -> Vec<u8> {
    [&[name.len() as u8], name.as_bytes(), &[STRING_TYPE], &(value.len() as u16).to_be_bytes(), value].concat()
}

pub fn prelude(frame_len: u32, headers_len: u32) -> Vec<u8> {
    with_crc([frame_len.to_be_bytes(), headers_len.to_be_bytes()].concat())
}

pub fn frame(headers: &[u8], payload: &[u8]) -> Vec<u8> {
    let prelude = prelude((16 + headers.len() + payload.len()) as u32, headers.len() as u32);
    with_crc([&prelude, headers, payload].concat())
}

pub fn event(name: &str, payload: &[u8]) -> Vec<u8> {
    frame(&[header(":event-type", name.as_bytes()), header(":message-type", b"event")].concat(), payload)
}

fn with_crc(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(crc32fast::hash(&bytes).to_be_bytes());
    bytes
}
