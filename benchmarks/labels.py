"""Exact labels beside BitBully, and reading SGF beside sgfmill."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from sgfmill import sgf_grammar

import connectgen
from benchmarks.measure import (
    Row,
    in_turn,
    pons_cases,
    positions_of,
    ratios,
    seconds_of,
    test_data,
    typical,
)
from connectgen.core.stop import Stop
from connectgen.games.registry import make_rules
from connectgen.jit import rng
from connectgen.players.interface import MOVE
from connectgen.players.registry import make_player
from connectgen.players.spec import parse_player

CONNECT4 = make_rules("connect4")
PONS_SETS = ("Test_L3_R1", "Test_L2_R1", "Test_L2_R2", "begin-easy", "begin-medium", "begin-hard")


def solver() -> Iterator[Row]:
    """Both sides start each sample with an empty table, and keep it between positions."""
    cases = pons_cases("Test_L2_R2")
    _solve(cases[:1])
    ours, theirs = zip(
        *((_solve(cases[k::5]), _bitbully(cases[k::5])) for k in range(5)), strict=True
    )
    times = {"ours": typical(ours, "ms a position"), "peer": typical(theirs, "ms")}
    work = "`perfect` on Test_L2_R2, all exact: our time over BitBully's, with no book"
    yield Row(work, ratios(ours, theirs), "x", 1.5, 0.67, lower=True, **times)

    samples = [connectgen.generate("connect4", 30, player=3, opening=4, seed=n) for n in range(3)]
    _label(samples[0].slice(0, 1))
    ours, theirs = zip(
        *((_label(games), _bitbully_scores(games)) for games in samples), strict=True
    )
    times = {"ours": typical(ours, "ms a row"), "peer": typical(theirs, "ms")}
    work = "`--label perfect --with scores`: our time over BitBully's, with the book"
    yield Row(work, ratios(ours, theirs), "x", 2, 0.5, lower=True, **times)


def every_pons_set() -> Iterator[Row]:
    for name in PONS_SETS:
        cases = pons_cases(name)
        yield Row(
            f"`perfect` on {name}, all {len(cases):,} exact", [_solve(cases)], " ms a position"
        )


def _solve(cases: list[tuple[str, int]]) -> float:
    positions, lanes = positions_of(CONNECT4, [moves for moves, _ in cases]), np.arange(len(cases))
    player, began = make_player(parse_player("perfect"), CONNECT4, Stop()), time.perf_counter()
    found = player.think(positions, lanes, rng.streams_for(0, rng.JUDGING, lanes), MOVE)
    seconds = time.perf_counter() - began
    winners_pieces = (positions.records["ply"] + found.plies_left + 1) // 2
    if (found.value * (22 - winners_pieces)).tolist() != [score for _, score in cases]:
        raise AssertionError("perfect disagrees with Pascal Pons's scores")
    return 1000 * seconds / len(cases)


def _bitbully(cases: list[tuple[str, int]]) -> float:
    from bitbully import bitbully_core

    engine, board, seconds = bitbully_core.BitBullyCore(), bitbully_core.BoardCore(), 0.0
    for moves, score in cases:
        board.setBoard([int(column) - 1 for column in moves])
        began = time.perf_counter()
        found = engine.mtdf(board, 0)
        seconds += time.perf_counter() - began
        if found != score:
            raise AssertionError(f"{moves} scores {score}, but BitBully says {found}")
    return 1000 * seconds / len(cases)


def _label(games: pa.Table) -> float:
    began = time.perf_counter()
    rows = connectgen.positions(games, label="perfect", extra=["scores"], workers=1)
    count = sum(len(batch["move"]) for batch in rows)
    return 1000 * (time.perf_counter() - began) / count


def _bitbully_scores(games: pa.Table) -> float:
    import bitbully

    engine = bitbully.BitBully(opening_book="12-ply-dist")
    boards = [
        bitbully.Board([move >> 8 for move in moves[:ply]])
        for moves in games["moves"].to_pylist()
        for ply in range(4, len(moves))
    ]
    return (
        1000 * seconds_of(lambda: [engine.score_all_moves(board) for board in boards]) / len(boards)
    )


def reading_sgf() -> Iterator[Row]:
    """A folder of the real 19x19 games that can be read, many times over."""
    records = []
    for path in sorted((test_data() / "sgf").glob("*.sgf")):
        with suppress(connectgen.ConnectgenError):
            connectgen.read(path, board=19)
            records.append(path.read_bytes())
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.sgf") for number in range(20 * len(records))]
        for number, path in enumerate(paths):
            path.write_bytes(records[number % len(records)])

        def parse() -> None:
            for path in paths:
                sgf_grammar.parse_sgf_collection(path.read_bytes())

        ours, theirs = in_turn(
            partial(seconds_of, partial(connectgen.read, folder, workers=1)),
            partial(seconds_of, parse),
        )
    times = {"ours": typical(ours, "s"), "peer": typical(theirs, "s")}
    work = f"reading {len(paths):,} SGF files: our time over sgfmill's bare parse"
    yield Row(work, ratios(ours, theirs), "x", 1.5, 1, lower=True, **times)
