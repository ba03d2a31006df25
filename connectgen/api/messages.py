"""Turning a completion, with its messages, tool calls and JSON, into the text of one reply."""

import json
import re
from collections.abc import Mapping
from typing import Any

from connectgen.api.thinking import after_thinking

MOVE_FIELDS = {"move", "best_move", "answer", "final_answer", "action", "column", "col", "cell"}

# What chat templates and Markdown put around a reply, a tool call or a JSON object.
_WRAPPING = re.compile(
    r"<\|(?:open|close)\|>(?:response|message)<\|sep\|>|<\|channel\|>commentary"
    r"|<\|(?:message|constrain|call|return|end|im_end|eot_id|endoftext|end_of_msg)\|>"
    r"|<\|(?:START|END)_RESPONSE\|>|<turn\|>|<end_of_turn>|</s>|</?tool_call>"
    r"|```(?:json|text)?|json(?=\{|<\|message)"
)
_OBJECT_START = re.compile(r'\{\s*+"')


def reply_of(completion: Any) -> str:
    """Return what the assistant last said, after its thinking.

    A tool call, or a JSON object that ends the text, is put as `<answer>` around its move.
    """
    message = _last_message(completion)
    if calls := message.get("tool_calls"):
        return _as_answer([call.get("function", call) for call in calls])
    text = after_thinking(_text_of(message.get("content")))
    return _with_json_as_answer(_WRAPPING.sub(" ", text))


def _last_message(completion: Any) -> Mapping[str, Any]:
    """Return the assistant's last message, or an empty one."""
    if completion is None or isinstance(completion, str):
        return {"content": completion}
    messages = [completion] if isinstance(completion, Mapping) else completion
    own = [message for message in messages if message.get("role", "assistant") == "assistant"]
    return own[-1] if own else {}


def _text_of(content: Any) -> str:
    """Return a message's text. Its content may be a list of parts, of which some are thinking."""
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(part.get("text") or "" for part in content if part.get("type") == "text")


def _with_json_as_answer(text: str) -> str:
    """Replace a JSON object that ends the text. One that was cut off leaves no text at all."""
    if _OBJECT_START.search(text, text.rfind("}") + 1):
        return ""
    last_unindented = text.rfind("\n{") + 1  # which passes over earlier objects
    opening = _OBJECT_START.search(text, last_unindented)
    if opening and (fields := _as_object(text[opening.start() :])):
        return text[: opening.start()] + _as_answer([fields])
    return text


def _as_object(value: Any) -> Mapping[str, Any]:
    """Return the fields of a mapping or of a JSON object's text. Anything else has none."""
    try:
        parsed = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, Mapping) else {}


def _as_answer(objects: list[Mapping[str, Any]]) -> str:
    """Put the moves of these objects or tool calls as one answer, which fails if they differ."""
    return f"<answer>{' or '.join({_move_in(fields) for fields in objects})}</answer>"


def _move_in(fields: Mapping[str, Any]) -> str:
    """Put an object's move in words. A tool's name is among them, so `undo` plays nothing."""
    tool = ""
    if "arguments" in fields:
        tool = str(fields.get("name", ""))
        fields = _as_object(fields["arguments"])
    values = {str(name).lower(): value for name, value in fields.items()}
    moves = {str(values[name]) for name in MOVE_FIELDS & values.keys()}
    if "row" in values and "column" in values:
        return f"{tool} column {values['column']}, row {values['row']}"
    if "row" in values:
        return ""
    return f"{tool} {' or '.join(moves)}"
