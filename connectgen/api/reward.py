"""A reward for a language model's answers to the rows of `export --as text` or `--as chat`."""

import re
from collections.abc import Sequence
from typing import Any

from connectgen.core.errors import UsageError

_MARKED = re.compile(r"<answer>([^<]*+)</answer>|\\boxed\{([^{}]*+)\}")


def reward(
    completions: Sequence[Any],
    *,
    legal: Sequence[Sequence[str]],
    best: Sequence[Sequence[str]],
    **ignored: Any,
) -> list[float]:
    """For each completion: 1 for a right answer, 0 for another legal move, and otherwise -1.

    A completion is text or a list of messages. Its answer is all of it, or its last
    `<answer>...</answer>` or `\\boxed{...}`. Letter case and spaces around it do not matter.
    """
    if not len(completions) == len(legal) == len(best) or str in map(type, [*legal, *best]):
        raise UsageError("legal and best must each have a list of moves for every completion")
    rewards = []
    for completion, moves, right in zip(completions, legal, best, strict=True):
        answer = _answer(completion)
        is_right, is_legal = (answer in map(str.lower, names) for names in (right, moves))
        rewards.append(1.0 if is_right else 0.0 if is_legal else -1.0)
    return rewards


def _answer(completion: Any) -> str:
    text = completion if isinstance(completion, str) else ""
    if not isinstance(completion, str) and len(completion):
        text = completion[-1].get("content") or ""
    while marked := _MARKED.findall(text):  # one kind of mark may hold the other
        text = "".join(marked[-1])
    return ",".join(map(str.strip, text.lower().split(",")))
