"""Whether the data is right, by outside judges."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import closing

import numpy as np

import connectgen
from benchmarks.measure import Row, command, gnu_go, pons_cases, positions_of
from connectgen.core.stop import Stop
from connectgen.games.registry import PRESETS, make_rules
from connectgen.jit import rng
from connectgen.players.interface import MOVE
from connectgen.players.outside.gtp import exchange
from connectgen.players.outside.process import EngineProcess
from connectgen.players.registry import make_player
from connectgen.players.spec import parse_player
from connectgen.selfplay.default_opening import varied_opening

QUICK_TO_SEARCH = ("connect4", "othello", "nineboard", "ultimate")
GO_GAMES, GO_SEED = 1000, 20_261_226
PONS_TARGETS = {"begin-hard": (7, 3.5), "begin-medium": (1.8, 1), "Test_L2_R2": (2.3, 1)}
EASY_PONS_SETS = ("begin-easy", "Test_L2_R1", "Test_L3_R1")


def default_variety() -> Iterator[Row]:
    """The worst of the quick players in each game, over 10,000 games with no options."""
    for game, rules in PRESETS.items():
        if not varied_opening(rules):
            continue  # too small
        players = [1, 2, 3, 4, 5, "shuffle"] if rules.has_scorer else [1]
        players += ["alphabeta:depth=2", "mcts:sims=30"] * (game in QUICK_TO_SEARCH)
        players += ["master:nodes=100"] * bool(rules.expertise())
        line = "generate", game, "-n", "10k", "--seed", 1, "--no-output", "--json", "-p"
        reports = {player: json.loads(command(*line, player).output) for player in players}
        for key, scale, *targets in (("variety", 100, 50), ("distinct", 0.01, 85, 99)):
            worst = min(players, key=lambda player: reports[player][key])
            who = f"`{worst}`, opening {reports[worst]['opening']}"
            yield Row(f"`{game}`: {key}", [scale * reports[worst][key]], "%", *targets, ours=who)


def training_rows() -> Iterator[Row]:
    """Whether a split leaks, and whether a search's recorded value sees a win in one move."""
    with tempfile.TemporaryDirectory() as folder:
        for line in (
            "generate connect4 -p 3 -n 50k --seed 1 -o g.parquet",
            "export g.parquet --split 90,10 -o r.npz",
        ):
            command(*line.split(), "-q", cwd=folder)
        parts = [dict(np.load(f"{folder}/r.{name}.npz")) for name in ("train", "test")]
    games = [set(part["game_id"].tolist()) for part in parts]
    boards = [
        {image.tobytes() for board in part["board"] for image in (board, board[:, ::-1])}
        for part in parts
    ]
    shared = len(games[0] & games[1]) + len(boards[0] & boards[1])
    held_out = f"{len(parts[1]['board']):,} test rows"
    yield Row("games or boards in both parts of a split", [shared], "", 0, 0, True, held_out)

    def knowing_nothing(planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros((len(planes), 43)), np.zeros(len(planes))

    player = connectgen.Net(knowing_nothing, sims=32, noise=1)
    table = connectgen.generate("connect4", 2000, player=player, targets=True, seed=1)
    (rows,) = connectgen.positions(table, label="recorded", extra=["planes"], batch_size=10**9)
    legal, completing = rows["planes"][:, 2], rows["planes"][:, 6]
    value = rows["value"][(legal & completing).any(axis=(1, 2))].mean()
    yield Row("`net`'s recorded value where the mover wins at once", [float(value)], "", 0.95, 0.99)


def finished_go() -> Iterator[Row]:
    """GNU Go's own count of the games of skill 5 and `master` on 9x9."""
    if not gnu_go():
        yield Row("needs gnugo", [], "")
        return
    works = "games whose winner GNU Go reverses", "games that end with dead stones"
    for player, games, goal in (("5", GO_GAMES, 0.5), ("master", 200, 0)):
        shares = _judged(player, games)
        for work, share, targets in zip(works, shares, ((2, goal), (10, 2)), strict=True):
            yield Row(f"Go `{player}`: {work}", [share], "%", *targets, lower=True)


def _judged(player: str, games: int) -> tuple[float, float]:
    rules, reversed_, with_dead = make_rules("go"), 0, 0
    command = [gnu_go(), "--mode", "gtp", "--chinese-rules"]
    with closing(EngineProcess("GNU Go", command, 60, Stop())) as engine:
        for game in connectgen.generate("go", games, player=player, seed=GO_SEED).to_pylist():
            for line in ("boardsize 9", "clear_board", "komi 7.5"):
                exchange(engine, line)
            for ply, move in enumerate(game["moves"]):
                exchange(engine, f"play {'bw'[ply & 1]} {rules.move_name(rules.cell_of(move))}")
            reversed_ += exchange(engine, "final_score").startswith("B") != (game["result"] > 0)
            with_dead += bool(exchange(engine, "final_status_list dead"))
    return 100 * reversed_ / games, 100 * with_dead / games


def taught_connect4() -> Iterator[Row]:
    """Ten minutes of `train net`, or the model that CONNECTGEN_BENCHMARK_NET names."""
    with tempfile.TemporaryDirectory() as folder:
        model = os.environ.get("CONNECTGEN_BENCHMARK_NET")
        if not model:
            command(
                "train", "net", "connect4", "--seed", 1, "-q", "-o", model := f"{folder}/n.onnx"
            )
        for name, targets in PONS_TARGETS.items():
            work = f"`train net` with 600 nodes: moves that lose value on {name}"
            errors = _value_lost(f"master:path={model},nodes=600", name)
            yield Row(work, [errors], "%", *targets, lower=True)
        for name in EASY_PONS_SETS:
            errors = _value_lost(f"master:path={model}", name)
            yield Row(f"with the default nodes, on {name}", [errors], "%", 1, 0.2, lower=True)


def _value_lost(player: str, name: str) -> float:
    """Among all the positions of a set, the lost ones too."""
    cases = pons_cases(name)
    positions = positions_of(make_rules("connect4"), [m for m, _ in cases])
    lanes = np.arange(len(cases))
    streams, rules = rng.streams_for(0, rng.PLAYING, lanes), positions.rules
    positions.play(
        lanes, make_player(parse_player(player), rules, Stop()).choose(positions, lanes, streams)
    )
    after = np.abs(positions.records["result"]).astype(float)
    live = np.flatnonzero(positions.records["end"] == 0)
    after[live] = (
        -make_player(parse_player("perfect"), rules, Stop())
        .judge(positions, live, streams, MOVE)
        .value
    )
    return float(100 * np.mean(after < np.sign([score for _, score in cases])))
