"""One player's verdicts on many lines, on all cores."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, TypeVar

import numpy as np

from connectgen.core.errors import UsageError
from connectgen.core.rows import Rows, join_rows
from connectgen.core.stop import Stop
from connectgen.engine.lines import Lines
from connectgen.engine.positions import RESIGN, Positions
from connectgen.games.spec import Rules
from connectgen.jit import rng
from connectgen.parallel.threads import Threads
from connectgen.players.interface import POLICY, SCORES, Player
from connectgen.players.registry import make_player, move_seconds, player_class, require_memory
from connectgen.players.spec import PlayerSpec

T = TypeVar("T")

TASK_SECONDS, MOST_POSITIONS = 0.1, 1024


def judges(
    spec: PlayerSpec, rules: Rules, workers: int, ask: Callable[[Player, T], Any]
) -> Threads:
    """A pool in which each thread has a player of its own, to `ask` about each task."""

    @contextmanager
    def job(stop: Stop) -> Iterator[Callable[[T], Any]]:
        with closing(make_player(spec, rules, stop)) as player:
            yield lambda task: ask(player, task)

    threads = 1 if spec.runs_users_code else workers
    require_memory([spec], rules, threads)
    return Threads(job, threads)


def positions_a_task(spec: PlayerSpec, rules: Rules) -> int:
    in_time = min(int(TASK_SECONDS / move_seconds(spec, rules)), MOST_POSITIONS)
    return max(in_time, player_class(spec).games_at_once(spec)[1])


def judge_lines(
    rules: Rules,
    spec: PlayerSpec,
    texts: Sequence[str],
    seed: int,
    workers: int,
    skip_invalid: bool,
    skip_unsolved: bool,
) -> Rows:
    if not skip_invalid:
        _require_valid(rules, texts)

    def ask(player: Player, some: Sequence[str]) -> Rows:
        if skip_unsolved:
            player.skip_unsolved()
        return _judge(player, some, seed)

    size = positions_a_task(spec, rules)
    tasks = [texts[start : start + size] for start in range(0, max(len(texts), 1), size)]
    with judges(spec, rules, min(workers, len(tasks)), ask) as pool:
        return join_rows(list(pool.map(tasks)))


def _require_valid(rules: Rules, texts: Sequence[str]) -> None:
    """Before any search, so that a late slip wastes none."""
    scratch = Positions(rules, min(len(texts), MOST_POSITIONS))
    for start in range(0, len(texts), MOST_POSITIONS):
        lines = Lines.of(rules, texts[start : start + MOST_POSITIONS], scratch)
        for row in np.flatnonzero(~lines.valid)[:1]:
            raise UsageError(
                f"line {start + row} (from 0): {lines.fault(row)} (--skip-invalid goes on past it)"
            )


def _judge(player: Player, texts: Sequence[str], seed: int) -> Rows:
    """Each line draws the same random numbers, so its answer does not depend on its place."""
    rules, count = player.rules, len(texts)
    positions = Positions(rules, count)
    valid = Lines.of(rules, texts, positions).valid if count else np.empty(0, np.bool_)
    records, by_cell = positions.records, (count, rules.cells + 1)
    done = valid & (records["end"] > 0)
    for_mover = np.where(records["ply"] & 1, -records["result"], records["result"])
    rows = {
        "valid": valid,
        "done": done,
        "legal": positions.view(np.arange(count)).legal & valid[:, None],
        "move": np.full(count, -1, np.int16),
        "value": np.where(done, for_mover, np.nan).astype(np.float32),
        "scores": np.full(by_cell, np.nan, np.float32),
        "plies_left": np.zeros(by_cell, np.int16),
    }
    live, streams = np.flatnonzero(valid & ~done), np.zeros(count, np.int64)
    detail = SCORES if player.has_scores else POLICY
    verdicts = player.think(positions, live, rng.streams_for(seed, rng.JUDGING, streams), detail)
    rows["move"][live] = np.where(verdicts.policy.any(axis=1), verdicts.move, RESIGN)
    rows["value"][live], rows["scores"][live] = verdicts.value, verdicts.scores
    if len(verdicts.plies_by_move):
        rows["plies_left"][live] = verdicts.plies_by_move
    return rows
