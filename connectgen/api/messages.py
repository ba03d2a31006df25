"""Turning a completion, with its messages, tool calls and JSON, into the text of one reply.

A *completion* is what a language model wrote: text, or a list of chat messages.
"""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from connectgen.api.thinking import after_thinking
from connectgen.core.errors import UsageError

# The fields of a JSON object or of a tool call that may hold the move.
MOVE_FIELDS = {"move", "best_move", "answer", "final_answer", "action", "column", "col", "cell"}

# What chat templates and Markdown put around a reply, a tool call or a JSON object.
_WRAPPING = re.compile(
    r"<\|(?:open|close)\|>(?:response|message)<\|sep\|>|<\|channel\|>commentary"
    r"|<\|(?:message|constrain|call|return|end|im_end|eot_id|endoftext|end_of_msg)\|>"
    r"|<\|(?:START|END)_RESPONSE\|>|<turn\|>|<end_of_turn>|</s>|</?tool_call>"
    r"|```(?:json|text)?|json(?=\{|<\|message)"
)
_OBJECT_START = re.compile(r'\{\s*+"')
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]|\\.)*+"?|[{}]', re.DOTALL)


def reply_of(completion: Any) -> str:
    """Return what the assistant last said, after its thinking.

    A tool call or a JSON object that names a move is put as `<answer>` around that move.
    """
    message = _last_message(completion)
    if calls := message.get("tool_calls"):
        moves = {_move_in(call.get("function", call)) for call in calls}
        return f"<answer>{' or '.join(moves)}</answer>"
    text = after_thinking(_text_of(message.get("content")))
    return _with_json_as_answers(_WRAPPING.sub(" ", text))


def _last_message(completion: Any) -> Mapping[str, Any]:
    """Return the assistant's last message, or an empty one."""
    if completion is None or isinstance(completion, str):
        return {"content": completion}
    is_several = isinstance(completion, Iterable) and not isinstance(completion, Mapping)
    messages = completion if is_several else [completion]
    last: Mapping[str, Any] = {}
    for message in messages:
        if not isinstance(message, Mapping):
            kind = type(message).__name__
            raise UsageError(f"a completion is text or a list of messages, and {kind} is neither")
        if message.get("role", "assistant") == "assistant":
            last = message
    return last


def _text_of(content: Any) -> str:
    """Return a message's text. Its content may be a list of parts, of which some are thinking."""
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(part.get("text") or "" for part in content if part.get("type") == "text")


def _with_json_as_answers(text: str) -> str:
    """Replace each JSON object by its move, so that none of its strings is read as the reply.

    An object without a move is dropped. A broken one is an empty answer.
    """
    pieces = []
    end = 0
    while opening := _OBJECT_START.search(text, end):
        pieces.append(text[end : opening.start()])
        end = _end_of_object(text, opening.start())
        fields = _as_object(text[opening.start() : end])
        move = _move_in(fields)
        if move or not fields:
            pieces.append(f"<answer>{move}</answer>")
    return "".join(pieces) + text[end:]


def _end_of_object(text: str, start: int) -> int:
    """Return the offset after the brace that closes the one at `start`, or else the text's end."""
    depth = 0
    for token in _STRING_OR_BRACE.finditer(text, start):
        if token[0] == "{":
            depth += 1
        elif token[0] == "}":
            depth -= 1
        if depth == 0:
            return token.end()
    return len(text)


def _as_object(value: Any) -> Mapping[str, Any]:
    """Return the fields of a mapping or of a JSON object's text. Anything else has none."""
    try:
        parsed = json.loads(value, strict=False) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, Mapping) else {}


def _move_in(fields: Mapping[str, Any]) -> str:
    """Put the move of an object or a tool call in words, which are empty if it has none.

    A tool's name is among the words, so that a call of `undo` plays nothing.
    """
    if "arguments" in fields:
        arguments = _as_object(fields["arguments"])
        return f"{fields.get('name', '')} {_move_in_fields(arguments)}"
    return _move_in_fields(fields)


def _move_in_fields(fields: Mapping[str, Any]) -> str:
    """Put the fields that name a move in words. Two that differ give "3 or 4": no answer."""
    values = {str(name).lower(): value for name, value in fields.items()}
    if "row" in values:
        return f"column {values.get('column', values.get('col'))}, row {values['row']}"
    if "from" in values and "to" in values:
        return f"{values['from']} to {values['to']}"
    return " or ".join({str(values[name]) for name in MOVE_FIELDS & values.keys()})
