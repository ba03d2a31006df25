"""A reward for a language model's answers to the rows of `export --as text` or `--as chat`."""

from collections.abc import Sequence
from typing import Any

from connectgen.api.completions import answer_in
from connectgen.core.errors import UsageError


def reward(
    completions: Sequence[Any],
    *,
    legal: Sequence[Sequence[str]],
    best: Sequence[Sequence[str]],
    **ignored: Any,
) -> list[float]:
    """For each completion: 1 for a right answer, 0 for another legal move, and otherwise -1.

    A completion is text or a list of messages. Its answer is the one move that the assistant names
    or marks after any thinking.
    """
    if not len(completions) == len(legal) == len(best) or str in map(type, [*legal, *best]):
        raise UsageError("legal and best must each have a list of moves for every completion")
    rewards = []
    for completion, moves, right in zip(completions, legal, best, strict=True):
        answer = answer_in(completion, moves)
        is_right, is_legal = (answer in map(str.lower, names) for names in (right, moves))
        rewards.append(1.0 if is_right else 0.0 if is_legal else -1.0)
    return rewards
