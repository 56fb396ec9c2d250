"""Writes events in each dialect, for the `scaling` and `endless` scripts."""

from __future__ import annotations

import json


def event(payload: object) -> bytes:
    return f"data: {json.dumps(payload, separators=(',', ':'))}\n\n".encode()


def chat(delta: object, choice: int = 0, **others: object) -> bytes:
    return event({"choices": [{"index": choice, "delta": delta}], **others})


def entry(arguments: str = "", name: str | None = None, index: int | None = 0, **others: object) -> bytes:
    """A chat event with one entry of `tool_calls`."""
    return chat({"tool_calls": [{"index": index, "function": {"name": name, "arguments": arguments}, **others}]})


def typed(kind: str, **members: object) -> bytes:
    return event({"type": kind, **members})


def gemini(part: object, **others: object) -> bytes:
    return event({"candidates": [{"content": {"parts": [part]}, **others}]})


def at_path(path: str, **value: object) -> bytes:
    return gemini({"functionCall": {"partialArgs": [{"jsonPath": path, **value}], "willContinue": True}})


CHAT_CALL = entry(name="f", id="c")
CHAT_END = event({"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls"}]}) + b"data: [DONE]\n\n"
GEMINI_CALL = gemini({"functionCall": {"name": "f", "willContinue": True}})
GEMINI_END = gemini({"functionCall": {}}, finishReason="STOP")
