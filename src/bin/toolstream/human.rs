//! The default format: text and calls as they arrive, then usage and quirks.

use std::{
    collections::HashMap,
    fmt,
    io::{self, Write},
};

use toolstream::{BrokenCall, Event, ToolCall};

use crate::{Ending, Output, Report, visible::Visible};

#[derive(Default)]
pub struct Transcript {
    /// The part that the last line belongs to, if that line is unfinished.
    current: Option<u32>,
    open_calls: HashMap<u32, Preview>,
}

/// What has been shown of a call.
#[derive(Default)]
struct Preview {
    name: String,
    arguments: String,
}

impl Transcript {
    /// Starts a new line, with a label, unless the last one is already this part's.
    fn switch_to(&mut self, choice: u32, part: u32, label: fmt::Arguments<'_>, out: &mut Output) -> io::Result<()> {
        if self.current != Some(part) {
            self.line(choice, label, out)?;
            self.current = Some(part);
        }
        Ok(())
    }

    /// Says how a call ended, unless that is as it was shown.
    fn end_call(
        &mut self,
        choice: u32,
        part: u32,
        call: Result<&ToolCall, &BrokenCall>,
        out: &mut Output,
    ) -> io::Result<()> {
        let shown = self.open_calls.remove(&part).unwrap_or_default();
        match call {
            Ok(call) if call.name() == shown.name && call.arguments() == shown.arguments => Ok(()),
            Ok(call) => {
                let (name, arguments) = (Visible::word(call.name()), Visible::lines(call.arguments()));
                self.line(choice, format_args!("[{name}, corrected] {arguments}\n"), out)
            }
            Err(broken) => self.line(choice, format_args!("[broken] {broken}\n"), out),
        }
    }

    fn line(&mut self, choice: u32, start: fmt::Arguments<'_>, out: &mut Output) -> io::Result<()> {
        if self.current.take().is_some() {
            writeln!(out)?;
        }
        if choice > 0 {
            write!(out, "[choice {choice}] ")?;
        }
        out.write_fmt(start)
    }
}

impl Report for Transcript {
    fn event(&mut self, event: &Event<'_>, out: &mut Output) -> io::Result<()> {
        let (choice, part, label, text) = match event {
            Event::Text { choice, part, text, .. } => (choice, part, "", text),
            Event::Reasoning { choice, part, text, .. } => (choice, part, "[reasoning] ", text),
            Event::Refusal { choice, part, text, .. } => (choice, part, "[refusal] ", text),
            Event::ToolCallFragment { choice, part, text, .. } => {
                let preview = self.open_calls.entry(*part).or_default();
                preview.arguments.push_str(text);
                if self.current != Some(*part) {
                    let name = Visible::word(&preview.name[..preview.name.floor_char_boundary(64)]).to_string();
                    self.switch_to(*choice, *part, format_args!("[{name}, continued] "), out)?;
                }
                (choice, part, "", text)
            }
            Event::ToolCallStart { choice, part, id, name, .. } => {
                self.open_calls.entry(*part).or_default().name = name.to_string();
                return self.switch_to(
                    *choice,
                    *part,
                    format_args!("[call {} {}] ", Visible::word(name), Visible::word(id)),
                    out,
                );
            }
            Event::ToolCallEnd { choice, part, call, .. } => return self.end_call(*choice, *part, call.as_ref(), out),
            Event::ToolCallWithdrawn { choice, .. } => {
                return self.line(*choice, format_args!("[withdrawn] the provider took back an earlier call\n"), out);
            }
            Event::Finish { choice, finish, .. } => {
                return self.line(*choice, format_args!("[finish] {}\n", Visible::word(finish.word())), out);
            }
            _ => return Ok(()),
        };
        self.switch_to(*choice, *part, format_args!("{label}"), out)?;
        write!(out, "{}", Visible::lines(text))
    }

    fn end(&mut self, Ending { turn, .. }: Ending<'_>, out: &mut Output) -> io::Result<()> {
        self.line(0, format_args!(""), out)?;
        if let Some(usage) = turn.usage() {
            writeln!(out, "[usage] {} in, {} out", usage.total_input_tokens(), usage.total_output_tokens())?;
        }
        turn.quirks().try_for_each(|quirk| writeln!(out, "[quirk] {quirk}"))
    }
}
