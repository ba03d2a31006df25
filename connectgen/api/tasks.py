"""Scoring a language model's answers to the rows of `export --as text` or `--as chat`.

A *completion* is text or a list of messages. Its answer is the move with which the assistant ends,
after any thinking. The other arguments are columns of those rows, with an entry for each
completion. A row asks for one ply, and its columns are for whoever takes that ply.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import mean
from typing import Any, NamedTuple

from connectgen.api.checking import checked
from connectgen.api.completions import answer_in
from connectgen.core.errors import UsageError

Column = Iterable[Sequence[Any]]

# The rewards.
RIGHT = 1.0
ONLY_LEGAL = 0.0
NO_LEGAL_ANSWER = -1.0
WIN_TO_LOSS = 2  # the most value that a move can give up


class _Task(NamedTuple):
    """One row, with the move that a model gave for it."""

    given: str | None
    legal: list[str]
    best: list[str]


@checked
def answer(completions: Iterable[Any], *, legal: Column) -> list[str | None]:
    """Read the move that each of a language model's replies gives.

    Args:
        completions: The replies, each of which is text or a list of chat messages.
        legal: For each reply, the names of the legal moves.

    Returns:
        Each reply's move as `legal` spells it, or None if it gives no legal move.

    Example:
        >>> connectgen.answer(["I play column 4.", "3 or 4"], legal=[["3", "4"], ["3", "4"]])
        ['4', None]
    """
    answers = []
    for completion, moves in _rows(completions, legal=legal):
        given = move_given(completion, moves)
        answers.append(given if given in list(moves) else None)
    return answers


def reward(
    completions: Iterable[Any], *, legal: Column, best: Column, **ignored: Any
) -> list[float]:
    """Reward each reply for being right. TRL's trainers take this function as it is.

    Args:
        completions: The replies, each of which is text or a list of chat messages.
        legal: For each reply, the names of the legal moves.
        best: For each reply, the names of the right answers.
        **ignored: Any other columns, which a trainer passes too.

    Returns:
        For each reply: 1 for a right answer, 0 for another legal move, and otherwise -1.

    Example:
        >>> connectgen.reward(["4", "3", "9"], legal=[["3", "4"]] * 3, best=[["4"]] * 3)
        [1.0, 0.0, -1.0]
    """
    rewards = []
    for task in _tasks(completions, legal, best):
        if task.given in task.best:
            rewards.append(RIGHT)
        elif task.given in task.legal:
            rewards.append(ONLY_LEGAL)
        else:
            rewards.append(NO_LEGAL_ANSWER)
    return rewards


def graded_reward(
    completions: Iterable[Any], *, legal: Column, values: Column, **ignored: Any
) -> list[float]:
    """Reward each reply by how little value its move gives up.

    Args:
        completions: The replies, each of which is text or a list of chat messages.
        legal: For each reply, the names of the legal moves.
        values: For each reply, the value of each legal move, or None where that is unknown.
        **ignored: Any other columns, which a trainer passes too.

    Returns:
        For each reply: 1 less half the value that its move gives up, and at least 0. A move of
        unknown value gets 0, and a reply with no legal answer gets -1.

    Example:
        >>> connectgen.graded_reward(["3"], legal=[["3", "4"]], values=[[0, 1]])
        [0.5]
    """
    rewards = []
    for completion, moves, scores in _rows(completions, legal=legal, values=values):
        known = _known_values(moves, scores)
        given = move_given(completion, moves)
        if given in known:
            given_up = max(known.values()) - known[given]
            rewards.append(max(RIGHT - given_up / WIN_TO_LOSS, ONLY_LEGAL))
        elif given in list(moves):
            rewards.append(ONLY_LEGAL)
        else:
            rewards.append(NO_LEGAL_ANSWER)
    return rewards


def grade(
    completions: Iterable[Any],
    *,
    legal: Column,
    best: Column,
    depth: Iterable[int] | None = None,
    **ignored: Any,
) -> dict[str, Any]:
    """Score a model on a set of tasks, beside the scores that guessing would get.

    Args:
        completions: The replies, each of which is text or a list of chat messages.
        legal: For each reply, the names of the legal moves.
        best: For each reply, the names of the right answers.
        depth: For each reply, its task's depth in plies.
        **ignored: Any other columns.

    Returns:
        The number of `tasks`, and the shares that are `right` (with its 95% `interval`), `illegal`
        and `unanswered`. `chance` is what a random legal move would score, and `best_fixed` what
        always giving one answer would. `by_depth` has all of these for each depth.

    Example:
        >>> marks = connectgen.grade(["4", "3"], legal=[["3", "4"]] * 2, best=[["4"]] * 2)
        >>> marks["right"], marks["chance"], marks["best_fixed"]
        (0.5, 0.5, 1.0)
    """
    tasks = _tasks(completions, legal, best)
    if not tasks:
        raise UsageError("grade needs at least one completion")
    depths = [] if depth is None else _depths(depth, len(tasks))
    by_depth = defaultdict(list)
    for task, plies in zip(tasks, depths, strict=False):
        by_depth[plies].append(task)
    marks = _marks(tasks)
    marks["by_depth"] = {plies: _marks(by_depth[plies]) for plies in sorted(by_depth)}
    return marks


def _rows(completions: Iterable[Any], **columns: Column) -> list[tuple[Any, ...]]:
    """Return each completion with its entry in each column, or refuse columns that do not fit."""
    misfit = UsageError(
        f"{' and '.join(columns)} must each have a list for every one of a list of completions"
    )
    if not all(map(_is_list, [completions, *columns.values()])):
        raise misfit
    replies = list(completions)
    lists = [list(column) for column in columns.values()]
    for column in lists:
        if len(column) != len(replies) or not all(map(_is_list, column)):
            raise misfit
    return list(zip(replies, *lists, strict=True))


def _is_list(given: object) -> bool:
    """Return whether something holds several values, and is not text."""
    return isinstance(given, Iterable) and not isinstance(given, str)


def _depths(column: Iterable[int], count: int) -> list[int]:
    """Return a depth for each of so many tasks, or refuse a column that does not fit."""
    try:
        depths = [int(plies) for plies in column]
    except (TypeError, ValueError):
        depths = []
    if len(depths) != count:
        raise UsageError("any depth must be given for each completion, as a whole number")
    return depths


def _tasks(completions: Iterable[Any], legal: Column, best: Column) -> list[_Task]:
    """Read each completion's move, and put it with its row."""
    return [
        _Task(move_given(completion, moves), list(moves), list(right))
        for completion, moves, right in _rows(completions, legal=legal, best=best)
    ]


def move_given(completion: Any, legal: Sequence[str]) -> str | None:
    """Return the move that a completion gives, if any. A legal one is spelled as in `legal`."""
    found = answer_in(completion, legal)
    for move in legal:
        if move.lower() == found:
            return str(move)
    return found


def _known_values(moves: Sequence[str], values: Sequence[float | None]) -> dict[str, float]:
    """Return the value of each move that has one. An unknown value is None or NaN."""
    if len(moves) != len(values):
        raise UsageError("values must have an entry for each legal move")
    return {
        move: float(value)
        for move, value in zip(moves, values, strict=True)
        if value is not None and not math.isnan(value)
    }


def _marks(tasks: list[_Task]) -> dict[str, Any]:
    """Return what `grade` reports for some tasks, apart from `by_depth`."""
    from connectgen.analysis.statistics import interval  # which brings in numba

    right = sum(task.given in task.best for task in tasks)
    legal = sum(task.given in task.legal for task in tasks)
    unanswered = sum(task.given is None for task in tasks)
    times_right = Counter(move for task in tasks for move in task.best)
    count = len(tasks)
    return {
        "tasks": count,
        "right": right / count,
        "interval": interval(right, count),
        "illegal": (count - legal - unanswered) / count,
        "unanswered": unanswered / count,
        "chance": mean(len(task.best) / len(task.legal) for task in tasks),
        "best_fixed": max(times_right.values(), default=0) / count,
    }
