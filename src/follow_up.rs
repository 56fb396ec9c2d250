//! The messages that continue a conversation.

use alloc::{boxed::Box, collections::BTreeMap, vec::Vec};

use serde_json::value::RawValue;

use crate::{
    json::node::Node,
    request::{Answer, FollowUpError, Reply, Status},
    turn::{Choice, Turn},
};

impl Choice {
    /// What the assistant said, as the next request needs it, with its signatures and reasoning.
    ///
    /// That is mostly one message, or in Responses one item for each part. It is raw JSON, so that key order and big
    /// numbers survive. A broken call has `{}` for arguments, since several servers refuse text that is not JSON.
    /// A choice that holds nothing gives no message, since they refuse an empty one too.
    pub fn replay(&self) -> Vec<Box<RawValue>> {
        if self.parts().next().is_none() && !self.extras().any(|extra| extra.kind.is_content()) && self.kept.is_empty()
        {
            return Vec::new();
        }
        (self.dialect.wire().replay)(self).iter().map(Node::to_raw).collect()
    }

    /// The [`replay`](Self::replay), then the replies in the order of the calls.
    ///
    /// # Errors
    ///
    /// A call has no reply or two, or a reply answers no call of this choice.
    pub fn follow_up(&self, replies: impl IntoIterator<Item = Reply>) -> Result<Vec<Box<RawValue>>, FollowUpError> {
        let calls: Vec<_> = self.parts.iter().filter_map(|part| Some((part, part.call_data()?))).collect();
        let places: BTreeMap<_, _> =
            calls.iter().zip(0_usize..).map(|((_, call), place)| (&*call.head.id, place)).collect();
        let (mut matched, mut unattached) = (Vec::from_iter(calls.iter().map(|_| None)), Vec::new());
        for mut reply in replies {
            let Some(id) = reply.call_id.take() else {
                unattached.push(reply);
                continue;
            };
            let Some(&place) = places.get(&*id) else { return Err(FollowUpError::Unknown { id }) };
            if matched[place].replace(reply).is_some() {
                return Err(FollowUpError::Repeated { id, name: calls[place].1.head.name.clone() });
            }
        }
        let answers = calls.iter().zip(&matched).map(|(&(part, call), reply)| match reply {
            None => Err(FollowUpError::Missing { id: call.head.id.clone(), name: call.head.name.clone() }),
            Some(Reply { status: Status::Verbatim, output, .. }) => Ok(Err(Node::Raw(output.as_str()))),
            Some(Reply { status, output, .. }) => {
                Ok(Ok(Answer { part, call, is_failure: *status == Status::Failed, output }))
            }
        });
        let answers = (self.dialect.wire().answers)(answers.collect::<Result<_, _>>()?);
        let mut messages = self.replay();
        messages.extend(answers.iter().map(Node::to_raw));
        messages.extend(unattached.iter().map(|reply| Node::Raw(reply.output.as_str()).to_raw()));
        Ok(messages)
    }
}

impl Turn {
    /// The first choice's [`replay`](Choice::replay).
    pub fn replay(&self) -> Vec<Box<RawValue>> {
        self.choices.first().map_or_default(Choice::replay)
    }

    /// The first choice's [`follow_up`](Choice::follow_up): the assistant's message, then one result for each call.
    ///
    /// ```
    /// # let body = br#"{"choices":[{"message":{"tool_calls":[{"id":"c1","function":{"name":"get_time","arguments":"{}"}}]}}]}"#;
    /// # let turn = toolstream::Decoder::new(toolstream::Dialect::Chat).decode(body)?;
    /// let replies = turn.tool_calls().map(|call| match call {
    ///     Ok(call) => call.reply("12:00"),
    ///     Err(broken) => broken.reply(),
    /// });
    /// let messages = turn.follow_up(replies)?;
    /// assert_eq!(messages[1].get(), r#"{"role":"tool","tool_call_id":"c1","content":"12:00"}"#);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// A call has no reply or two, or a reply answers no call of the first choice.
    pub fn follow_up(&self, replies: impl IntoIterator<Item = Reply>) -> Result<Vec<Box<RawValue>>, FollowUpError> {
        match self.choices.first() {
            Some(choice) => choice.follow_up(replies),
            None => Choice::empty(self.dialect).follow_up(replies),
        }
    }
}
