//! Keeps text from the stream from driving the terminal.

use std::fmt;

/// Text from the stream, with what could drive the terminal or reorder the line spelled out.
pub struct Visible<'a> {
    text: &'a str,
    allowed: &'a [char],
}

impl<'a> Visible<'a> {
    /// A name or an id, which must stay on the line of its label.
    pub fn word(text: &'a str) -> Self {
        Self { text, allowed: &[] }
    }

    pub fn lines(text: &'a str) -> Self {
        Self { text, allowed: &['\n', '\t'] }
    }
}

impl fmt::Display for Visible<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut rest, mut from) = (self.text, 0);
        while let Some((at, c)) = find_active(&rest[from..]).map(|(at, c)| (from + at, c)) {
            from = at + c.len_utf8();
            if !self.allowed.contains(&c) {
                write!(f, "{}{}", &rest[..at], c.escape_default())?;
                (rest, from) = (&rest[from..], 0);
            }
        }
        f.write_str(rest)
    }
}

/// The first character that `is_active`, and its place.
pub fn find_active(text: &str) -> Option<(usize, char)> {
    // Each starts with one of these bytes. Without branches, a block is tested at once.
    let may_be_active = |&byte: &u8| (byte < b' ') | (byte == 0x7f) | (byte == 0xc2) | (byte == 0xd8) | (byte == 0xe2);
    let mut at = 0;
    loop {
        let blocks = text.as_bytes()[at..].as_chunks::<16>().0.iter();
        at += 16 * blocks.take_while(|block| !block.iter().fold(false, |any, byte| any | may_be_active(byte))).count();
        at += text.as_bytes()[at..].iter().position(|byte| !matches!(byte, b' '..=b'~') && may_be_active(byte))?;
        match text[at..].chars().next()? {
            c if is_active(c) => return Some((at, c)),
            c => at += c.len_utf8(),
        }
    }
}

/// Control characters, and those that end a line or change the direction of the text around them.
fn is_active(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::{find_active, is_active};

    #[test]
    fn every_active_character_is_found_in_a_block_and_after_one() {
        for c in '\0'..='\u{3000}' {
            for padding in [0, 16] {
                let text = format!("—{c}{:padding$}", "");
                assert_eq!(find_active(&text), is_active(c).then_some(("—".len(), c)));
            }
        }
    }
}
