"""`master` against real engines and against the other players, at equal CPU time a move.

The engines are not packaged, so each comes as a player SPEC in an environment variable.
"""

import os
import random
import resource
from collections.abc import Iterator
from typing import NamedTuple

import connectgen
from benchmarks.measure import TIME_MARGIN, Row, in_turn, ratios, seconds_of, typical
from connectgen.cli.terminal import figure
from connectgen.datasets.writing.outputs import Destination
from connectgen.games.registry import make_rules
from connectgen.jobs.match import new_standings, play_match
from connectgen.players.spec import parse_player
from connectgen.selfplay.openings import opened
from connectgen.selfplay.settings import make_settings
from connectgen.selfplay.standings import Standings

GAMES = 400
SLOW_GAMES = 120  # against an engine that takes over SLOW_MS a move
SLOW_MS = 30
EXACT = "perfect:margin=true,nodes=1e10"
CENTRE = ("d4", "e4", "d5", "e5")
PEERS = [  # the variable, the engine, its game, the floor and the goal
    ("ZEBRA_DEPTH_2", "Zebra at depth 2, exact from 6 empty cells", "othello", 55, 75),
    ("ZEBRA_DEPTH_6", "Zebra at depth 6, exact from 12 empty cells", "othello", 65, 85),
    ("ZEBRA_DEPTH_12", "Zebra at depth 12, exact from 18 empty cells", "othello", 50, 70),
    ("RAPFI_1000", "Rapfi at 1,000 nodes", "gomoku", 50, 75),
    ("RAPFI_10000", "Rapfi at 10,000 nodes", "gomoku", 55, 80),
    ("RAPFI_100000", "Rapfi at 100,000 nodes", "gomoku", 55, 70),
]
RIVALS = [  # each game's other searches, at about a millisecond a move
    ("othello", ("alphabeta:depth=6", "mcts:sims=1000"), 85, 95),
    ("gomoku", ("alphabeta:depth=2", "mcts:sims=1000"), 85, 95),
    ("connect4", ("alphabeta:depth=8", "mcts:sims=3000"), 60, 80),
    ("nineboard", ("alphabeta:depth=7", "mcts:sims=3000"), 75, 90),
    ("ultimate", ("alphabeta:depth=6", "mcts:sims=1500"), 75, 90),
]


class Outcome(NamedTuple):
    score: float
    our_ms: float
    their_ms: float


def edge_openings(count: int, seed: int) -> list[str]:
    """Five stones near one edge. From the centre, X nearly always wins."""
    chance = random.Random(seed)
    lines = []
    for _ in range(count):
        first = chance.randrange(9)
        cells = [f"{first + a},{b}" for a in range(7) for b in range(3)]
        lines.append(" ".join(chance.sample(cells, 5)))
    return lines


def play(game: str, ours: str, theirs: str, games: int, seed: int) -> Outcome:
    """Neither side pays for the harness, which a short match of a random mover's measures.

    An outside engine is timed by its own CPU time in user mode.
    """
    openings = edge_openings(games, seed) if game == "gomoku" else None
    plies = None if openings else 6

    def run(ours: str, games: int) -> tuple[Standings, float, int]:
        began = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        common = opened(make_settings(make_rules(game), seed=seed), plies, openings)
        players = [parse_player(each, common.rules) for each in (ours, theirs)]
        standings = new_standings(players, common)
        play_match(standings, games, Destination(), 1)
        cpu = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - began
        return standings, cpu, standings.turns[str(standings.players[1])]

    idle, start_up, first_turns = run("1", 4)
    standings, cpu, turns = run(ours, games)
    our_ms, their_ms = standings.ms_per_move
    if standings.players[1].is_outside:
        our_ms -= idle.ms_per_move[0]
        their_ms = 1000 * (cpu - start_up) / (turns - first_turns)
    return Outcome(100 * standings.pairs[0].score, our_ms, their_ms)


def at_equal_time(game: str, theirs: str, name: str, floor: float, goal: float) -> Row:
    """Trial matches on other openings find the nodes that take a little less than their time."""
    nodes = 2000
    games = SLOW_GAMES
    for trial in range(3):
        _, our_ms, their_ms = play(game, f"master:nodes={nodes}", theirs, games // 10, 2 + trial)
        nodes = max(round(nodes * TIME_MARGIN * their_ms / our_ms), 1)
        games = SLOW_GAMES if their_ms > SLOW_MS else GAMES
    while True:
        score, our_ms, their_ms = play(game, f"master:nodes={nodes}", theirs, games, seed=1)
        if our_ms <= their_ms or nodes == 1:
            break
        nodes = max(round(nodes * TIME_MARGIN * their_ms / our_ms), 1)
    times = {"ours": f"{figure(our_ms)} ms, {nodes:,} nodes", "peer": f"{figure(their_ms)} ms"}
    return Row(
        f"`{game}`: `master` against {name}, {games} games", [score], "%", floor, goal, **times
    )


def against_engines() -> Iterator[Row]:
    for variable, name, game, floor, goal in PEERS:
        spec = os.environ.get(variable)
        yield at_equal_time(game, spec, name, floor, goal) if spec else _lacking(variable)


def against_our_others() -> Iterator[Row]:
    for game, rivals, floor, goal in RIVALS:
        for rival in rivals:
            yield at_equal_time(game, rival, f"`{rival}`", floor, goal)


def endgames() -> Iterator[Row]:
    """The best move and its exact lead, in positions from varied games of `master`'s."""
    if not (spec := os.environ.get("ZEBRA_EXACT")):
        yield _lacking("ZEBRA_EXACT")
        return
    table = connectgen.generate("othello", 400, player="master:nodes=300", opening=10, seed=1)
    (rows,) = connectgen.tokens(table, vocab="othello-gpt")
    names = [name for name in connectgen.move_names("othello") if name not in CENTRE]
    games = rows["tokens"][rows["tokens"].all(axis=1)]  # those that fill the board
    for empty, count in ((14, 400), (16, 200), (18, 60), (20, 20)):
        lines = ["".join(names[t - 1] for t in row[: 60 - empty]) for row in games[:count]]

        def timer(player: str, lines: list[str] = lines) -> float:
            env = connectgen.Env("othello", len(lines))
            env.choose(player if player == spec else 1)  # the engine starts
            env.load(lines)
            seconds = seconds_of(lambda: env.choose(player))
            env.close()
            return 1000 * seconds / len(lines)

        timer(EXACT)
        ours, theirs = in_turn(lambda: timer(EXACT), lambda: timer(spec), repeats=3)
        times = {"ours": typical(ours, "ms"), "peer": typical(theirs, "ms")}
        work = f"An exact Othello lead at {empty} empty cells: our time over Zebra's"
        yield Row(work, ratios(ours, theirs), "x", 3, 1, lower=True, **times)


def _lacking(variable: str) -> Row:
    return Row(f"needs {variable}", [], "")
