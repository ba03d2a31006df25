"""The one way to ask a player about positions: in `analyze`, `review`, labels, `play` and `Env`.

A `Judge` wraps one player. It sets up the positions, skips finished games, and gives each position
random numbers that do not depend on what else is asked. `judges` makes a pool of them.

A *lane* is a position's index in a `Positions`, and a *stream* is its source of random numbers.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from typing import Any

import numpy as np

from connectgen.core.batch import Array, Batch
from connectgen.core.rows import PADDING
from connectgen.core.stop import Stop
from connectgen.games.playing.positions import RESIGN, Positions
from connectgen.games.playing.replay import restore_plies
from connectgen.games.spec import Rules
from connectgen.jit import rng
from connectgen.parallel.threads import Threads
from connectgen.players.interface import MOVE, PositionError, Verdicts
from connectgen.players.registry import make_player, require_memory
from connectgen.players.spec import PlayerSpec

TASK_SECONDS = 0.1  # the work that one task of a pool should hold
MOST_POSITIONS = 1024  # that a player is given at once
# A recorded position's random numbers follow from `(game's number << _PLY_BITS) | ply`.
_PLY_BITS = 11  # room for 2,048 plies, and the longest legal game has 1,083


class Judge:
    """A player, asked about given positions or about those of recorded games.

    With `skips_unsolved`, a position that is too hard gets the value NaN, and not an error. Each
    question calls `skip_unsolved` anew, which empties the solver's table. So what is too hard does
    not depend on earlier questions.
    """

    def __init__(
        self,
        spec: PlayerSpec,
        rules: Rules,
        stop: Stop,
        seed: int = 0,
        skips_unsolved: bool = False,
    ) -> None:
        self.rules = rules
        self.seed = seed
        self.skips_unsolved = skips_unsolved
        self.player = make_player(spec, rules, stop)

    def close(self) -> None:
        """Close the player."""
        self.player.close()

    @cached_property
    def gives_values(self) -> bool:
        """Whether the player says who is winning. Finding out may call a user's function."""
        return self.player.has_opinion()

    def positions(self, positions: Positions, detail: int, asked: Array | bool = True) -> Verdicts:
        """Return a verdict for each position. With a mask in `asked`, only those are judged.

        `detail` is how much is wanted: MOVE, TARGETS, POLICY or SCORES, as `interface.py` explains.
        All positions draw the same random numbers, so their order does not matter.
        """
        if self.skips_unsolved:
            self.player.skip_unsolved()
        return self._verdicts(positions, np.zeros(len(positions.records), np.int64), detail, asked)

    def plies(self, batch: Batch, games: Array, plies: Array, detail: int) -> Verdicts:
        """Return a verdict for each i, on the batch's game `games[i]` after `plies[i]` moves.

        The games must be valid.
        """
        if self.skips_unsolved and len(games):
            self.player.skip_unsolved()
        found = Verdicts.blank(self.rules, len(games), detail)
        for rows, positions, numbers in self._restored(batch, games, plies):
            try:
                found.put(rows, self._verdicts(positions, numbers, detail, True))
            except PositionError as error:
                raise error.in_game(batch.game_id[games[rows[error.lane]]]) from None
        return found

    def solutions(self, batch: Batch, games: Array, plies: Array, moves: Array) -> Array:
        """Return each position's line: its move in `moves`, then an exact player's play to the end.

        The positions are as for `plies`, and the lines are padded rows of cells. A row is all
        padding if its move is negative, or if its line was too hard to solve.
        """
        lines = np.full((len(games), self.rules.max_plies), PADDING, np.int16)
        asked = np.flatnonzero(moves >= 0)
        # A player that `epsilon` gives random moves wraps a `steady` one, which makes none.
        player = getattr(self.player, "steady", self.player)
        for some, positions, numbers in self._restored(batch, games[asked], plies[asked]):
            rows = asked[some]
            live = np.arange(len(some))
            streams = rng.streams_for(self.seed, rng.JUDGING, numbers)
            chosen = moves[rows].astype(np.int64)
            step = 0
            while len(live):
                positions.play(live, chosen)
                lines[rows[live], step] = chosen
                step += 1
                live = live[positions.records["end"][live] == 0]
                # Only moves are needed. `judge` would also restore positions and scale policies.
                found = player.think(positions, live, streams, MOVE)
                unsolved = np.isnan(found.value)
                lines[rows[live[unsolved]]] = PADDING
                live = live[~unsolved]
                chosen = found.move[~unsolved]
        return lines

    def _restored(
        self, batch: Batch, games: Array, plies: Array
    ) -> Iterator[tuple[Array, Positions, Array]]:
        """Replay the games to these plies, and yield the positions in groups of equal rules.

        Each group is its rows in `games`, its positions, and the numbers of its random streams. The
        player is set to the group's options, such as komi, before the group is yielded.
        """
        variants = np.zeros(len(games), np.int64)
        if batch.options:
            own = [
                batch.option(name, default)[games] for name, default in self.rules.varying.items()
            ]
            variants = np.unique(own, axis=1, return_inverse=True)[1].ravel()
        for variant in np.unique(variants):
            rows = np.flatnonzero(variants == variant)
            if batch.options:
                self.player.set_rules(self.rules.for_game(batch, games[rows[0]]))
            for some in np.split(rows, range(MOST_POSITIONS, len(rows), MOST_POSITIONS)):
                positions = Positions(self.player.rules, len(some))
                restore_plies(positions, batch, games[some], plies[some])
                yield some, positions, (batch.game_id[games[some]] << _PLY_BITS) | plies[some]

    def _verdicts(
        self, positions: Positions, numbers: Array, detail: int, asked: Array | bool
    ) -> Verdicts:
        """Ask the player about the unfinished lanes in `asked`, with the streams of these numbers.

        A finished game has its result for a value. It has RESIGN for a move, as an unasked lane
        does.
        """
        records = positions.records
        found = Verdicts.blank(self.rules, len(numbers), detail)
        found.move[:] = RESIGN
        found.value[:] = np.where(asked & (records["end"] > 0), positions.results, np.nan)
        live = np.flatnonzero(asked & (records["end"] == 0))
        streams = rng.streams_for(self.seed, rng.JUDGING, numbers)
        found.put(live, self.player.judge(positions, live, streams, detail))
        return found


def judges(
    spec: PlayerSpec, rules: Rules, workers: int = 1, seed: int = 0, skips_unsolved: bool = False
) -> Threads:
    """Start a pool of threads, each with a `Judge`. A task is a function that takes that judge.

    Even one is worth a thread, which leaves the main one free to hear Ctrl-C.
    """

    @contextmanager
    def job(stop: Stop) -> Iterator[Callable[[Callable[[Judge], Any]], Any]]:
        """Give one thread its judge, and yield the function that runs a task with it."""
        with closing(Judge(spec, rules, stop, seed, skips_unsolved)) as judge:
            yield lambda question: question(judge)

    threads = 1 if spec.runs_users_code else workers  # a user's function may not be thread-safe
    require_memory([spec], rules, threads)
    with ExitStack() as opening:
        pool = opening.enter_context(Threads(job, threads))
        pool.submit(lambda judge: None)()  # refuses a player that cannot play
        opening.pop_all()  # it can play, so the pool stays open for the caller
    return pool


def positions_a_task(spec: PlayerSpec, rules: Rules) -> int:
    """Return how many positions one task should hold: TASK_SECONDS of work, or a full batch."""
    in_time = min(int(TASK_SECONDS / spec.kind.move_seconds(spec, rules)), MOST_POSITIONS)
    return max(in_time, spec.kind.games_at_once(spec)[1])  # the most that it wants at once
