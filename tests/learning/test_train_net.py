"""`train net`, and the files that it writes."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import VARIANTS, cli, cli_json, play, refusal, versus

from connectgen.players.evaluators import open_session
from connectgen.players.model_file import Calibration


def header(path):
    return json.loads(open_session(Path(path)).get_modelmeta().custom_metadata_map["connectgen"])


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.mark.slow
def test_seconds_of_training_teach_an_outside_game_and_init_keeps_that(torch):
    cli("train net misere --minutes 0.01 -j 1 -o warm.onnx")  # so that no time goes to compiling
    assert "against skill 1" in cli("train net misere --minutes 0.3 --seed 1 -j 1 -o a.onnx").out
    cli("train net misere --minutes 0.01 --seed 2 -j 1 --init a.onnx -o b.onnx")
    for name in "ab":
        assert versus(VARIANTS["misere"], f"master:nodes=1,path={name}.onnx", 1, 400).score > 0.6
    assert (
        header("b.onnx")["command"].count("train net misere") == 2
        and header("b.onnx")["calibration"]
    )
    assert "trained for misere" in refusal("analyze connect4 -p master:path=a.onnx")
    assert "trained for misere" in refusal("train net connect4 --init a.onnx -o c.onnx")
    assert cli_json("generate misere -p master:path=a.onnx --opening 2 --balance -n 9 --no-output")[
        "balanced"
    ]


@pytest.mark.slow
def test_it_learns_from_recorded_games_alone(torch):
    cli("generate connect4 -p 5 -n 1500 --seed 1 -o g.csv")
    cli("train net --from g.csv --no-self-play --minutes 2 --seed 1 -j 1 -o n.onnx")
    assert versus(VARIANTS["connect4"], "master:nodes=1,path=n.onnx", 2, 200, opening=2).score > 0.6


@pytest.mark.slow
@pytest.mark.parametrize("counts", [False, True])
def test_the_file_gives_what_the_trained_network_does(torch, counts):
    from connectgen.learning.net.graph import from_onnx, to_onnx
    from connectgen.learning.net.tower import Tower
    from connectgen.players.model_file import Header

    torch.manual_seed(0)
    tower, bonus = Tower(9, 16, 2, counts), np.array([2.5], "f4")
    Path("n.onnx").write_bytes(content := to_onnx(tower, Header("net", VARIANTS["go"])))
    planes = (np.random.default_rng(0).random((20, 9, 4, 6)) < 0.4).astype("f4")
    found = open_session(Path("n.onnx")).run(None, {"planes": planes, "bonus": bonus})
    for network in (tower, from_onnx(content, counts)):
        for ours, theirs in zip(
            found, network(torch.tensor(planes), torch.tensor(bonus)), strict=False
        ):
            np.testing.assert_allclose(ours, theirs.detach(), atol=0.12)
            assert np.corrcoef(ours.ravel(), theirs.detach().ravel())[0, 1] > 0.97


@pytest.mark.slow
@pytest.mark.parametrize("name", ["go-oblong", "hex-oblong", "hex", "connect4"])
def test_a_lessons_targets_turn_with_its_planes(name):
    from connectgen.learning.net.lessons import Lesson

    lesson, random = (
        Lesson.of(VARIANTS[name], play(VARIANTS[name], 30, 1)),
        np.random.default_rng(0),
    )
    for rows in (rows for _ in range(8) for rows in lesson.draw(3, random)):
        legal = rows["planes"][:, 2].reshape(len(rows["policy"]), -1)
        assert (rows["policy"].sum(axis=1) == 1).all() and (rows["policy"][:, :-1] <= legal).all()
        if name in ("hex-oblong", "connect4"):  # where stones stay
            stones = rows["planes"][:, 0].astype(int) - rows["planes"][:, 1]
            assert (stones.reshape(legal.shape) * rows["owners"]).sum() == abs(stones).sum()


@pytest.mark.parametrize(
    ("line", "cause"),
    [("go --minutes 0", "--minutes"), ("", "give one GAME"), ("go --no-self-play", "--from")],
)
def test_what_cannot_be_trained_is_refused(line, cause):
    assert cause in refusal(f"train net {line} -o n.onnx")


def test_a_missing_extra_is_named():
    Path("sitecustomize.py").write_text("import sys; sys.modules['torch'] = None")
    assert "the torch extra" in refusal(
        "train net go -o n.onnx", env={"PYTHONPATH": str(Path.cwd())}
    )


def test_calibration_recovers_the_true_curve_and_keeps_proofs():
    from connectgen.learning.calibration import _fit

    random, true = np.random.default_rng(0), Calibration((0, 1), (0.5, 3), (0.3, 0))
    values, plies = random.uniform(-0.9, 0.9, 100_000), random.integers(60, size=100_000)
    expected = true.applied(values, plies, 60)
    outcomes = np.where(random.uniform(-1, 1, len(values)) < expected, 1, -1)
    found = _fit(values, 1 - 2 * (plies & 1), plies / 60, outcomes)
    assert abs(found.applied(values, plies, 60) - expected).mean() < 0.01
    edges = found.applied(np.array([1, -1, np.nan, 0.999]), np.full(4, 59), 60)
    np.testing.assert_equal(edges[:3], [1, -1, np.nan])
    assert edges[3] < 1
