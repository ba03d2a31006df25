"""The `net` player, and the targets that searches record."""

import hashlib
import math
import os
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from helpers import (
    VARIANTS,
    cli,
    cli_json,
    joined,
    linear_network,
    load_rows,
    names,
    refusal,
    save_onnx,
    slow,
)
from referee import point_of, referee_for

import connectgen
from connectgen.datasets.reading.stated import Stated
from connectgen.parallel.limits import usable_cpus

TICTACTOE = VARIANTS["tictactoe"]
CONNECT4 = VARIANTS["connect4"]


def net(rules=CONNECT4, **keys):
    return connectgen.Net(linear_network(rules), **keys)


@pytest.mark.bounds
def test_a_game_depends_on_neither_the_batch_nor_the_other_games():
    def games(batch, count=40, start=0):
        player = [net(noise=1, sims=12, batch=batch, temperature=1), 2]
        table = connectgen.generate(
            "connect4", count, player=player, seed=1, start=start, targets=True
        )
        return str(table.to_pylist())

    assert games(1) == games(7) == games(256)
    assert games(3, 1, 39)[1:] in games(16)


def test_an_onnx_file_plays_as_its_function_does_wherever_a_player_can():
    save_onnx("net.onnx", CONNECT4)
    spec = "net:path=net.onnx,sims=8,noise=1"
    line = "generate connect4 -n 90 --seed 1 --targets"
    cli(f"{line} -p {spec},batch=4 -j 2 -o a.parquet")
    cli(f"{line} -p {spec} -j 1 -o b.parquet")
    assert Path("a.parquet").read_bytes() == Path("b.parquet").read_bytes()
    for shard, batch in ((1, 5), (2, 64)):
        cli(f"{line} -p {spec},batch={batch} -o d/ --part-size 20 --shard {shard}/2")
    games = connectgen.read("d")
    assert (
        games["moves"]
        == connectgen.generate("connect4", 90, player=net(sims=8, noise=1), seed=1)["moves"]
    )
    digest = hashlib.sha256(Path("net.onnx").read_bytes()).hexdigest()
    assert games["player_x"][0].as_py() == f"net:sha256={digest},sims=8,noise=1"
    assert len(cli_json(f"analyze connect4 -p {spec} --scores")["scores"]) == 7
    match = cli_json("match connect4 -p net:path=net.onnx -p 1 -n 400 --opening 2 --seed 1")
    assert match["pairs"][0]["score"] > 0.7
    assert "Last move: O" in cli(f"play connect4 -p {spec}", stdin="4\n").out
    cli(f"export d --label {spec} --sample 1 -o r.npz")
    assert load_rows("r.npz")["policy"].sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_without_simulations_it_plays_the_policy():
    env = connectgen.Env("connect4", 50, seed=1)
    evaluate = linear_network(CONNECT4)
    for _ in range(6):
        env.step(env.choose(1))
    logits = np.where(env.legal, evaluate(env.planes.astype("f4"))[0], -np.inf)
    assert (logits[np.arange(50), env.choose(net(sims=0))] == logits.max(axis=1)).all()


@cache
def solved_tictactoe():
    rows = joined(
        connectgen.positions(
            game="tictactoe",
            games=30_000,
            player=1,
            seed=1,
            unique=True,
            label="perfect",
            extra=["scores", "planes"],
        )
    )
    assert len(rows["move"]) == 5478 - 958
    return rows


@pytest.mark.slow
@pytest.mark.parametrize("sims", [2, 9, 32, 200])
def test_with_an_exact_evaluator_it_never_loses_value(sims):
    rows = solved_tictactoe()
    row_of = {bytes(planes[:2]): row for row, planes in enumerate(rows["planes"])}

    def evaluate(planes):
        at = [row_of[bytes(each[:2])] for each in planes.astype(np.uint8)]
        return 10 * np.nan_to_num(rows["scores"][at]), rows["value"][at]

    for opening in (0, 2, 4):
        games = connectgen.generate(
            "tictactoe",
            150,
            player=connectgen.Net(evaluate, sims=sims, noise=0),
            opening=opening,
            seed=1,
        )
        played = joined(connectgen.positions(games, label="perfect"))
        assert (played["value"] == played["outcome"]).all()


@pytest.mark.parametrize("name", ["connect4", slow("go"), slow("othello-small")])
def test_the_evaluator_gets_full_batches_of_the_planes(name):
    rules = VARIANTS[name]
    batches = []
    evaluate = linear_network(rules)
    player = connectgen.Net(
        lambda planes: batches.append(planes) or evaluate(planes), sims=8, noise=1, batch=16
    )
    games = connectgen.generate(rules.game, 256, player=player, seed=1, **Stated.of(rules).options)
    assert max(map(len, batches)) == 16
    assert np.mean([*map(len, batches)]) > 0.8 * 16
    shown = {bytes(planes) for batch in batches for planes in batch.astype(np.uint8)}
    assert batches[0].dtype == np.float32
    assert {
        bytes(planes) for planes in joined(connectgen.positions(games, extra=["planes"]))["planes"]
    } <= shown


@pytest.mark.slow
def test_a_python_policy_gets_full_batches_on_a_large_board(monkeypatch):
    sizes = []
    monkeypatch.setattr(
        np,
        "passer",
        lambda board, legal: sizes.append(len(legal)) or legal * (np.arange(122) == 121),
        raising=False,
    )
    connectgen.generate("go", 2000, board=11, player="python:fn=numpy.passer")
    assert set(sizes) == {1000}


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda logits, value: 1 / 0, "ZeroDivisionError"),
        (lambda logits, value: logits, r"\(logits, value\)"),
        (lambda logits, value: (logits[:, :7], value), "shapes"),
        (lambda logits, value: (logits, value[:, None, None]), "shapes"),
        (lambda logits, value: (logits * np.nan, value), "NaN"),
        (lambda logits, value: (logits, value * np.nan), "NaN"),
        (lambda logits, value: (logits, value + 3), "range"),
    ],
)
def test_a_faulty_evaluator_gets_one_clear_error(answer, cause):
    player = connectgen.Net(lambda planes: answer(*linear_network(CONNECT4)(planes)))
    with pytest.raises(connectgen.RunError, match=cause):
        connectgen.generate("connect4", 3, player=player)


@pytest.mark.slow
def test_finished_parts_outlive_a_failing_evaluator():
    Path("mine.py").write_text(
        "import numpy\ncalls = iter(range(300))\n"
        "def f(x): return numpy.zeros((len(x), 10)), numpy.zeros(len(x)) + 0 * next(calls)"
    )
    line = "generate tictactoe -p net:fn=mine.f,sims=4 -n 1000 --part-size 5 -j 1 -o d/"
    assert "mine.f failed" in refusal(line, 1)
    assert cli_json("verify d/part-00000.parquet")["games"] == 5


def test_bad_models_and_sizes_are_refused_before_any_work():
    save_onnx("other.onnx", CONNECT4)
    save_onnx("fixed.onnx", TICTACTOE, batch=1)
    save_onnx(
        "split.onnx", TICTACTOE, save_as_external_data=True, size_threshold=0, location="weights"
    )
    Path("text.onnx").write_text("hello")
    for keys, status, cause in (
        ("path=other.onnx", 2, "[8, 6, 7], but connect 3x3"),
        ("path=fixed.onnx", 2, "dynamic"),
        ("path=split.onnx", 1, "the one file"),
        ("path=text.onnx", 1, "not an ONNX model"),
        ("path=other.onnx,sims=1e7,batch=60000", 2, "lower sims or batch"),
    ):
        assert cause in refusal(f"generate tictactoe -p net:{keys} -o g.parquet", status)
    assert "g.parquet" not in str(names())


@pytest.mark.slow
def test_workers_leave_one_core_each_to_the_networks_library(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    Path("mine.py").write_text(
        "import numpy, os\ndef f(planes):\n"
        "    open('threads-' + os.environ['OMP_NUM_THREADS'], 'w')\n"
        "    return numpy.zeros((len(planes), 10)), numpy.zeros(len(planes))"
    )
    cli("generate tictactoe -p net:fn=mine.f -n 1500 -j 2 --no-output", afresh=True)
    assert f"threads-{max(usable_cpus() // 2, 1)}" in names()


@pytest.mark.parametrize(
    "player",
    [
        slow("mcts:sims=30"),
        slow("mcts:sims=9,temperature=1,epsilon=0.3"),
        slow("alphabeta:depth=3"),
        "perfect",
        net(noise=1),
    ],
    ids=str,
)
def test_targets_change_no_game_and_read_back_as_labels(player):
    opening = 16 if player == "perfect" else 2
    options = {"player_x": player, "player_o": [player, 3], "opening": opening, "seed": 1}
    games = connectgen.generate("connect4", 20, targets=True, **options)
    assert games["moves"] == connectgen.generate("connect4", 20, **options)["moves"]
    searched = []
    for game in games.to_pylist():
        referee = referee_for(CONNECT4)
        by_ply = zip(
            *(game[name] for name in ("moves", "value", "policy_moves", "policy_weights")),
            strict=True,
        )
        for ply, (move, value, moves, weights) in enumerate(by_ply):
            chosen = ply >= opening and game["player_" + "xo"[ply & 1]] != "3"
            assert bool(moves) == (not math.isnan(value))
            assert bool(moves) == chosen or "epsilon" in str(player)
            if moves:
                assert move in moves
                assert sum(weights) == pytest.approx(1, abs=1e-5)
                assert abs(value) <= 1
                assert all(referee.allows(point_of(each)) for each in moves)
                searched.append((value, weights[moves.index(move)]))
            referee.play(point_of(move))
    connectgen.write(games, "d/")
    rows = joined(connectgen.positions("d", label="recorded"))
    chosen = rows["policy"][np.arange(len(searched)), rows["move"]]
    assert list(zip(rows["value"].tolist(), chosen.tolist(), strict=True)) == searched


@pytest.mark.slow
def test_targets_travel_through_other_commands_and_tools():
    cli("match tictactoe -p perfect -p 1 -n 60 --seed 1 --targets -o m.parquet")
    cli("convert m.parquet --symmetry -o u.parquet")
    pq.read_table("u.parquet").to_pandas().sample(frac=1, random_state=1).to_parquet("p.parquet")
    recorded, solved = (
        joined(connectgen.positions("p.parquet", game="tictactoe", label=label))
        for label in ("recorded", "perfect")
    )
    own = np.isin(solved["game_id"] * 9 + solved["ply"], recorded["game_id"] * 9 + recorded["ply"])
    np.testing.assert_equal(recorded, {name: column[own] for name, column in solved.items()})
    assert "drops the search targets" in cli("convert m.parquet -o m.csv").err
    assert "--targets" in refusal("export m.csv --label recorded -o r.npz")
    assert "searches" in refusal("generate --targets -o none.parquet")


@pytest.mark.parametrize("keys", [{"sims": 2}, {"sims": 32}, {"sims": 200, "noise": 1}])
def test_a_position_that_is_won_at_once_has_the_value_one(keys):
    Path("o.txt").write_text("414141")
    net = connectgen.Net(lambda p: (np.zeros((len(p), 43)), np.zeros(len(p))), **keys)
    games = connectgen.generate("connect4", 20, player=net, openings="o.txt", targets=True, seed=1)
    assert [values[6] for values in games["value"].to_pylist()] == [1] * 20


def test_onnx_models_as_pytorch_saves_them():
    save_onnx("half.onnx", VARIANTS["connect4"], kind="f2")
    assert cli_json("analyze connect4 -p net:path=half.onnx")["move"] is not None
    save_onnx("two.onnx", VARIANTS["connect4"], save_as_external_data=True, size_threshold=0)
    message = refusal("analyze connect4 -p net:path=two.onnx", 1)
    assert "external_data=False" in message
    assert os.devnull not in message


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_cuda_never_falls_back_to_the_cpu(monkeypatch, capsys):
    import onnxruntime

    usual = onnxruntime.InferenceSession
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "InferenceSession", lambda model, *_, **__: usual(model))
    save_onnx("n.onnx", VARIANTS["connect4"])
    with pytest.raises(connectgen.RunError, match="CUDA"):
        connectgen.generate("connect4", 1, player="net:path=n.onnx,device=cuda")
