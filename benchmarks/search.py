"""The speed of the search players."""

import importlib.util
import os
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyspiel

from benchmarks.measure import Row, in_turn, ratios, typical
from connectgen.games.registry import make_rules
from connectgen.games.spec import Rules
from connectgen.jobs.analyze import PlayerThread, set_up
from connectgen.jobs.match import match
from connectgen.players.spec import parse_player
from connectgen.storage.outputs import Destination

SIMULATIONS = 10_000
MCTS = [
    ("connect4", "connect_four", 5, 15),
    ("connect", "gomoku(size=9)", 10, 30),
    ("go", "go(board_size=9)", 3, 8),
]


def openspiel_bot(
    game: pyspiel.Game, simulations: int, seed: int, seconds: float = -1
) -> pyspiel.Bot:
    rollouts = pyspiel.RandomRolloutEvaluator(1, seed)
    return pyspiel.MCTSBot(
        game, rollouts, 1.4, simulations, 1000, True, seed, False, max_wall_clock_time=seconds
    )


def searches() -> Iterator[Row]:
    for game, peer, floor, goal in MCTS:
        rules = make_rules(game)
        with PlayerThread(parse_player(f"mcts:sims={SIMULATIONS}"), rules) as thinker:
            think = partial(thinker.judge, set_up(rules, "", False), 0, False)
            think()
            their_game = pyspiel.load_game(peer)
            step = partial(
                openspiel_bot(their_game, SIMULATIONS, 0).step, their_game.new_initial_state()
            )
            ours, theirs = in_turn(partial(_thousands, think), partial(_thousands, step))
        rates = {"ours": typical(ours, "k a second"), "peer": typical(theirs, "k")}
        yield Row(
            f"MCTS simulations, empty `{game}` board",
            ratios(ours, theirs),
            "x",
            floor,
            goal,
            **rates,
        )
    for game, board, floor, goal in (("nineboard", None, 0.2, 0.08), ("go", 5, 20, 3)):
        (times,) = in_turn(partial(_ms_a_move, make_rules(game, board=board)))
        work = f"`{game}`" + " 5x5" * bool(board) + ", `alphabeta:depth=6`, a move"
        yield Row(work, times, " ms", floor, goal, lower=True)


def _thousands(think: partial[object]) -> float:
    began = time.perf_counter()
    think()
    return SIMULATIONS / (time.perf_counter() - began) / 1000


def _ms_a_move(rules: Rules) -> float:
    players, games = [parse_player("alphabeta:depth=6")] * 2, 6 if rules.game == "go" else 200
    return match(rules, players, games, 1, 0, Destination(), 1).ms_per_move[0]


def solver() -> Iterator[Row]:
    """Pascal Pons's Connect Four positions: every score must be exact."""
    data = os.environ.get("CONNECTGEN_TEST_DATA")
    if not data or not importlib.util.find_spec("bitbully"):
        yield Row('needs CONNECTGEN_TEST_DATA and pip install ".[bench]"', [], "")
        return
    for name in ("Test_L3_R1", "Test_L2_R1", "Test_L2_R2"):
        lines = (Path(data) / "connect4" / name).read_text().splitlines()
        cases = [(moves, int(score)) for moves, score in map(str.split, lines)]
        fifths = [(_solve(cases[k::5]), _bitbully(cases[k::5])) for k in range(5)]
        ours, theirs = zip(*fifths, strict=True)
        targets = (20, 3) if name == "Test_L2_R2" else (None, None)
        times = {"ours": typical(ours, "ms a position"), "peer": typical(theirs, "ms")}
        work = f"`perfect` on {name}, all {len(cases):,} exact: our time over BitBully's"
        yield Row(work, ratios(ours, theirs), "x", *targets, lower=True, **times)


def _solve(cases: list[tuple[str, int]]) -> float:
    rules, seconds = make_rules("connect4"), 0.0
    with PlayerThread(parse_player("perfect"), rules) as thinker:
        thinker.judge(set_up(rules, "121212", True), 0, False)
        for moves, score in cases:
            game, began = set_up(rules, moves, True), time.perf_counter()
            opinion = thinker.judge(game, 0, False)
            seconds += time.perf_counter() - began
            winners_pieces = (len(moves) + (opinion.plies_left or 0) + 1) // 2
            if opinion.value * (22 - winners_pieces) != score:
                raise AssertionError(f"{moves} scores {score}, but perfect says {opinion}")
    return 1000 * seconds / len(cases)


def _bitbully(cases: list[tuple[str, int]]) -> float:
    """With no book. Unlike ours, its table is kept from one position to the next."""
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
