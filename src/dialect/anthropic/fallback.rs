//! What may go back of a turn that one model declined and another finished. A `fallback` block stands between them.

use alloc::{borrow::Cow, collections::BTreeSet};

use crate::{
    json::node,
    turn::{Choice, Lane, Part},
};

/// The parts, but for a declining model's reasoning and the server tools that it left unanswered.
pub(super) fn standing_parts(choice: &Choice) -> impl Iterator<Item = &Part> {
    let boundary = choice.parts().rfind(|part| kind(part) == "fallback").map_or(0, Part::number);
    let declined = choice.parts().take_while(|part| part.number < boundary);
    let answered: BTreeSet<_> = declined.filter_map(|part| part.kept.member("tool_use_id")).collect();
    choice.parts().filter(move |part| {
        part.number >= boundary
            || match &*kind(part) {
                "connector_text" => false,
                "server_tool_use" | "mcp_tool_use" => part.kept.member("id").is_some_and(|id| answered.contains(id)),
                _ => part.lane != Lane::Reasoning,
            }
    })
}

/// The `type` of a block that is kept whole. It mostly comes first, and what follows can be long.
pub(super) fn kind(part: &Part) -> Cow<'_, str> {
    let block = if part.lane == Lane::Other { part.kept.as_str() } else { "" };
    node::values_of(block, "type").next().and_then(node::text).unwrap_or_default()
}
