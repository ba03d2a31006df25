"""Scoring a language model's answers to the rows of `export --as text` or `--as chat`.

A completion is text or a list of messages. Its answer is the move with which the assistant ends,
after any thinking. The other arguments are columns of those rows.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import mean
from typing import Any

from connectgen.api.completions import answer_in
from connectgen.core.errors import UsageError

Column = Iterable[Sequence[Any]]


def _rows(completions: Iterable[Any], **columns: Column) -> list[tuple[Any, ...]]:
    lists = [list(each) for each in (completions, *columns.values())]
    has_text = isinstance(completions, str) or any(
        isinstance(row, str) for each in lists[1:] for row in each
    )
    if has_text or len({*map(len, lists)}) > 1:
        raise UsageError(
            f"{' and '.join(columns)} must each have a list for every one of a list of completions"
        )
    return list(zip(*lists, strict=True))


def _named(completion: Any, legal: Sequence[str]) -> str | None:
    """As `legal` spells it, if it is legal."""
    found = answer_in(completion, legal)
    return next((str(move) for move in legal if move.lower() == found), found)


def answer(completions: Iterable[Any], *, legal: Column) -> list[str | None]:
    """The legal move that each completion gives, or None."""
    rows = _rows(completions, legal=legal)
    return [move if (move := _named(text, moves)) in [*moves] else None for text, moves in rows]


def reward(
    completions: Iterable[Any], *, legal: Column, best: Column, **ignored: Any
) -> list[float]:
    """For each completion: 1 for a right answer, 0 for another legal move, and otherwise -1."""
    rewards = []
    for text, moves, right in _rows(completions, legal=legal, best=best):
        move = _named(text, moves)
        rewards.append(1.0 if move in [*right] else 0.0 if move in [*moves] else -1.0)
    return rewards


def graded_reward(
    completions: Iterable[Any], *, legal: Column, values: Column, **ignored: Any
) -> list[float]:
    """1 less half the value that each move gives up, and at least 0; or -1 with no legal answer."""
    rewards = []
    for text, moves, scores in _rows(completions, legal=legal, values=values):
        if len(moves) != len(scores):
            raise UsageError("values must have an entry for each legal move")
        known = {
            m: float(s) for m, s in zip(moves, scores, strict=True) if s is not None and s == s
        }
        move = _named(text, moves)
        paid = max(1 - (max(known.values()) - known[move]) / 2, 0.0) if move in known else 0.0
        rewards.append(paid if move in [*moves] else -1.0)
    return rewards


def grade(
    completions: Iterable[Any],
    *,
    legal: Column,
    best: Column,
    depth: Iterable[int] | None = None,
    **ignored: Any,
) -> dict[str, Any]:
    """The share of `right` answers with its 95% `interval`, beside what needs no thought.

    That is `chance`, for a random legal move, and `best_fixed`, for always giving one answer.
    `illegal` and `unanswered` are shares too, and `by_depth` has all these for each depth.
    """
    rows = [
        (_named(text, moves), [*moves], [*right])
        for text, moves, right in _rows(completions, legal=legal, best=best)
    ]
    depths = [] if depth is None else list(depth)
    by_depth = defaultdict(list)
    if not rows or (depth is not None and len(depths) != len(rows)):
        raise UsageError(
            "grade needs at least one completion, and any depth must be given for each"
        )
    for row, plies in zip(rows, depths, strict=False):
        by_depth[int(plies)].append(row)
    return _marks(rows) | {
        "by_depth": {plies: _marks(by_depth[plies]) for plies in sorted(by_depth)}
    }


def _marks(rows: list[tuple[str | None, list[str], list[str]]]) -> dict[str, Any]:
    from connectgen.analysis.statistics import interval  # which brings in numba

    hits = sum(move in right for move, _, right in rows)
    fixed = Counter(move for *_, right in rows for move in right)
    return {
        "tasks": len(rows),
        "right": hits / len(rows),
        "interval": interval(hits, len(rows)),
        "illegal": sum(move not in [None, *moves] for move, moves, _ in rows) / len(rows),
        "unanswered": sum(move is None for move, *_ in rows) / len(rows),
        "chance": mean(len(right) / len(moves) for _, moves, right in rows),
        "best_fixed": max(fixed.values(), default=0) / len(rows),
    }
