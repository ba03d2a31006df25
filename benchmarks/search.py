"""The speed of the search players."""

import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial

import pyspiel

import connectgen
from benchmarks.measure import Row, in_turn, ratios, typical
from connectgen.core.stop import Stop
from connectgen.datasets.reading.stated import Stated
from connectgen.games.registry import make_rules
from connectgen.games.spec import Rules
from connectgen.jobs.analyze import set_up
from connectgen.players.interface import POLICY
from connectgen.players.judge import Judge
from connectgen.players.spec import parse_player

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
        with closing(Judge(parse_player(f"mcts:sims={SIMULATIONS}"), rules, Stop())) as judge:
            think = partial(judge.positions, set_up(rules, "", False).positions, POLICY)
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
        work = f"`{game}`" + (" 5x5" if board else "") + ", `alphabeta:depth=6`, a move"
        yield Row(work, times, " ms", floor, goal, lower=True)


def _thousands(think: partial[object]) -> float:
    began = time.perf_counter()
    think()
    return SIMULATIONS / (time.perf_counter() - began) / 1000


def _ms_a_move(rules: Rules) -> float:
    players, games = ["alphabeta:depth=6"] * 2, 6 if rules.game == "go" else 200
    options = Stated.of(rules).options
    report = connectgen.match(rules.game, players, games, opening=1, seed=0, workers=1, **options)
    return report["ms_per_move"][players[0]]
