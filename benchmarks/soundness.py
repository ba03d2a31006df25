"""Whether the labels of `master` in Go and Hex can be trusted."""

from collections.abc import Iterator
from itertools import product

import numpy as np

import connectgen
from benchmarks.measure import Row
from connectgen.core.batch import Array
from connectgen.games.go.spec import HINTS, GoRules
from connectgen.games.playing.lines import Lines
from connectgen.games.playing.replay import planes_at_plies
from connectgen.games.registry import make_rules

RUNS = 3  # before the question is put, so that the chain has four stones or more
LADDER_GAMES = 1500


def go_labels() -> Iterator[Row]:
    """Whether the default's recorded policy agrees with its move, and its value with the next."""
    for side, games, agreeing, leaning in (
        (9, 200, (90, 98), (0.04, 0.01)),
        (19, 8, (80, 95), (0.08, 0.02)),
    ):
        table = connectgen.generate(
            "go", games, board=side, player="master", opening=4, targets=True, seed=1
        )
        (rows,) = connectgen.positions(table, label="recorded", batch_size=10**9)
        is_top = rows["policy"].argmax(axis=1) == rows["move"]
        work = f"Go {side}x{side}: the move is the top of its policy"
        yield Row(work, [100 * is_top.mean()], "%", *agreeing)

        in_second_quarter = rows["ply"] * 4 // side**2 == 1
        has_next = rows["game_id"][:-1] == rows["game_id"][1:]
        sums = (rows["value"][:-1] + rows["value"][1:])[in_second_quarter[:-1] & has_next]
        lean = float(np.mean(sums))
        work = "the size of the mean sum of two values in a row"
        yield Row(work, [abs(lean)], "", *leaning, lower=True, ours=f"{lean:+.3f}")


def dead_ladders() -> Iterator[Row]:
    """How often the default extends a chain that our reader has chased, and knows to be dead."""
    for side in (9, 13, 19):
        lines, runs = zip(*_chases(GoRules(side, side)), strict=True)
        env = connectgen.Env("go", len(lines), board=side)
        env.load(list(lines))
        share = 100 * np.mean(env.choose("master") == runs)
        work = f"Go {side}x{side}: the default runs a dead ladder"
        yield Row(work, [share], "%", 10, 0, lower=True, ours=f"{len(lines)} ladders")


def _chases(rules: GoRules) -> Iterator[tuple[str, int]]:
    """Yield lines that end with an atari in a long ladder, each with the point that runs on."""
    env = connectgen.Env("go", LADDER_GAMES, board=rules.rows, seed=1)
    turns = []
    for ply in range(rules.cells // 4):
        turns.append(env.choose(1 if ply < 6 else 3))
        env.step(turns[-1])
    row, column = np.divmod(np.arange(rules.cells), rules.columns)
    for cells in np.transpose(turns)[~env.done]:
        line = " ".join(map(rules.cell_name, cells))
        near = np.ones(rules.cells, bool)  # where the next atari may be
        for runs_made in range(RUNS + 1):
            ataris = np.flatnonzero(_hints(rules, line)["ladder captures"] & near)
            if not len(ataris):
                break
            line += " " + rules.cell_name(ataris[0])
            hints = _hints(rules, line)
            runs = np.flatnonzero(hints["dead runs"] & ~hints["own self-ataris"])
            if len(runs) != 1:
                break
            if runs_made == RUNS:
                yield line, int(runs[0])
            line += " " + rules.cell_name(runs[0])
            near = abs(row - row[runs[0]]) + abs(column - column[runs[0]]) == 1


def _hints(rules: GoRules, line: str) -> dict[str, Array]:
    """Return the hints after a line, by name, as masks of the points."""
    games = Lines.of(rules, [line]).games
    (planes,) = planes_at_plies(rules, games, np.arange(1), games.plies.astype(int), hints=True)
    return dict(zip(HINTS, planes[-len(HINTS) :].reshape(len(HINTS), -1) > 0, strict=True))


def empty_boards() -> Iterator[Row]:
    """X wins all of Go's 3x3 and 5x5. In Hex X wins, unless O may swap."""
    known = [("go", {"board": side}, 1) for side in (3, 5)]
    for side, swap in product(range(2, 8), (False, True)):
        known.append(("hex", {"board": side, "swap": swap}, -1 if swap else 1))
    for game, options, sign in known:
        (value,) = connectgen.analyze("", game=game, player="master", **options)["value"]
        work = f"The sign of the value of {make_rules(game, **options)}, for the side that wins"
        yield Row(work, [float(np.sign(sign * value))], "", floor=1, ours=f"{sign * value:.3f}")
