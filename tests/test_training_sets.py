"""Exact labels, the extra columns, and training sets with no repeats and no leaks."""

import json
import re
import subprocess
import sys
from collections import Counter
from importlib import import_module
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import (
    ROOT,
    SAMPLES,
    VARIANTS,
    cells_in,
    cli,
    cli_json,
    contents,
    joined,
    load_rows,
    manifest_of,
    names,
    play,
    refusal,
    slow,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from referee import point_of, referee_for
from sgfmill import boards

import connectgen
from connectgen.core.rows import take_rows
from connectgen.core.stop import Stop
from connectgen.games.cells import symmetries
from connectgen.games.connect import book
from connectgen.games.playthrough import Playthrough
from connectgen.games.positions import Positions
from connectgen.games.registry import make_rules
from connectgen.jit import rng
from connectgen.jobs import export_folder
from connectgen.jobs.analyze import set_up
from connectgen.jobs.export import export
from connectgen.players.interface import MOVE, SCORES
from connectgen.players.perfect import AnyGameSolver
from connectgen.players.registry import make_player
from connectgen.players.spec import parse_player
from connectgen.storage.datasets import Stated, open_datasets
from connectgen.training import shuffling
from connectgen.training.recipe import Recipe

CONNECT4 = VARIANTS["connect4"]


def solve(rules, lines, detail, solver=None):
    player, lanes = make_player(parse_player("perfect"), rules, Stop()), np.arange(len(lines))
    player.solver, positions = solver or player.solver, Positions(rules, len(lines))
    for lane, cells in enumerate(lines):
        positions.records[lane] = Playthrough(rules, cells).record
    return player.judge(positions, lanes, rng.streams_for(0, 0, lanes), detail)


@pytest.mark.parametrize(
    "name", ["Test_L3_R1", "Test_L2_R1", "Test_L2_R2", "begin-easy", "begin-medium", "begin-hard"]
)
def test_pons_scores(data, name):
    cases = [line.split() for line in (data / "connect4" / name).read_text().splitlines()[::20]]
    found = solve(CONNECT4, [set_up(CONNECT4, moves, True).moves for moves, _ in cases], MOVE)
    pieces = (found.plies_left + [len(moves) for moves, _ in cases] + 1) // 2
    assert (found.value * (22 - pieces)).tolist() == [int(score) for _, score in cases]


def test_the_empty_board():
    found = solve(CONNECT4, [[]], SCORES)
    assert (
        found.scores[0, 35:42].tolist() == [-1, -1, 0, 1, 0, -1, -1] and found.plies_left[0] == 41
    )
    assert connectgen.generate("connect4", 2, player="perfect")["plies"].to_pylist() == [41, 41]


def test_without_the_book_the_error_names_its_extra(monkeypatch):
    monkeypatch.setattr(book, "is_installed", lambda: False)
    with pytest.raises(connectgen.RunError, match=r"\[book\]"):
        connectgen.generate("connect4", 1, player="perfect:nodes=1000")


@pytest.mark.bounds
@pytest.mark.parametrize(
    ("board", "connect"),
    [("7x6", 4), slow("8x7", 4), slow("5x4", 3), slow("9x6", 5), slow("16x3", 3)],
)
def test_the_bitboard_solver_agrees_with_the_search_for_any_game(board, connect):
    rules = make_rules(board=board, connect=connect, gravity=True)
    games = cells_in(rules, play(rules, 2000, 5, opening=6, stepwise=True))
    lines = [cells[: rules.cells - 17] for cells in games if len(cells) > rules.cells - 17][:40]
    lines = lines or [cells[:-3] for cells in games if len(cells) > 9][:10]
    for detail in (MOVE, SCORES) if rules.columns < 10 else ():
        np.testing.assert_equal(
            solve(rules, lines, detail), solve(rules, lines, detail, AnyGameSolver(rules))
        )
    wins = solve(rules, [cells[:-1] for cells in games[:50]], MOVE)
    assert (wins.plies_left == (wins.value == 1)).all() and wins.value.any()


def test_scores_mark_every_winning_move():
    rows = joined(
        connectgen.positions(
            game="connect4",
            games=30,
            player=3,
            opening=6,
            seed=1,
            min_ply=14,
            label="perfect",
            extra=["scores", "next"],
        )
    )
    assert (np.isnan(rows["scores"]) == ~rows["legal"]).all() and rows[
        "plies_left"
    ].dtype == np.int16
    assert ((rows["scores"] == 1) & (rows["policy"] == 0)).any()
    at = np.arange(len(rows["move"])), rows["move"]
    score = rows["scores"][at]
    plies = rows["plies_left"][at]
    goes_on = np.flatnonzero(~rows["done"])
    assert (score[goes_on] == -rows["value"][goes_on + 1]).all() and (plies[score == 0] == 0).all()
    best = rows["plies_left"][at[0], rows["policy"].argmax(axis=1)]
    assert (plies[goes_on] == (best[goes_on + 1] + 1) * (score[goes_on] != 0)).all()
    assert (plies[rows["reward"] == 1] == 1).all()


@pytest.mark.slow
def test_the_uci_example_finds_the_published_counts():
    out = subprocess.check_output(
        [sys.executable, ROOT / "examples/uci_connect4.py", "uci.csv"], text=True
    )
    counts = Counter(line.rpartition(",")[2] for line in Path("uci.csv").read_text().split())
    assert counts == {"win": 44_473, "loss": 16_635, "draw": 6_449} and "67,557" in out


@pytest.mark.parametrize(
    "name", ["connect4", *map(slow, ["nineboard", "go-oblong", "othello-small"])]
)
@settings(max_examples=3)
@given(seed=st.integers(0, 999))
def test_every_column_turns_with_the_game(name, seed):
    rules = VARIANTS[name]
    games = connectgen.generate(rules.game, 3, player=1, seed=seed, **Stated.of(rules).options)
    extra = [
        "planes",
        "side",
        "next",
        "scores",
        *(["margin", "ownership"] if rules.has_margin else []),
    ]
    options = {"extra": extra, "label": "minimax:depth=1", "workers": 1}
    if name == "nineboard":
        options["max_ply"] = 9
    augmented = joined(connectgen.positions(games, augment=True, **options))
    for image, way in enumerate(symmetries(rules)):
        moves = [
            [rules.hash_of(way[rules.cell_of(m)]) for m in each]
            for each in games["moves"].to_pylist()
        ]
        turned = joined(
            connectgen.positions(games.set_column(1, "moves", pa.array(moves)), **options)
        )
        np.testing.assert_equal(
            {k: v[image :: len(rules.symmetries)] for k, v in augmented.items()}, turned
        )


def test_side_margin_ownership_and_transitions_in_go():
    cli("generate go --board 5 --komi 0.5 -p shuffle -n 30 --seed 1 -o g.csv")
    cli("export g.csv --with side,margin --with ownership --with next -o r.npz")
    rows = load_rows("r.npz")
    assert (rows["side"] == rows["ply"] & 1).all() and (rows["komi"] == 0.5).all()
    for number, moves in enumerate(connectgen.read("g.csv")["moves"].to_pylist()):
        board, referee = boards.Board(5), referee_for(make_rules("go", board=5))
        for ply, point in enumerate(map(point_of, moves)):
            referee.play(point)
            if point:
                board.play(*point, "bw"[ply & 1])
        own = {name: column[rows["game_id"] == number] for name, column in rows.items()}
        sign = 1 - 2 * own["side"]
        assert (own["ownership"].sum(axis=(1, 2)) * sign == board.area_score()).all()
        assert own["ownership"][0].ravel().tolist() == list(map(referee.owner, referee.points))
        assert (own["margin"] * sign == board.area_score() - 0.5).all()
        assert (own["next_board"][:-1] == own["board"][1:]).all()
        assert (own["next_board"][-1].ravel() * referee.mover).tolist() == referee.board()
        assert own["reward"].tolist() == [0] * (len(moves) - 1) + [own["outcome"][-1]]
        assert own["done"].nonzero()[0].tolist() == [len(moves) - 1]


def forms(rules, boards, symmetric=True):
    images = boards.reshape(len(boards), -1)[:, symmetries(rules)[: None if symmetric else 1, :-1]]
    return [min(map(bytes, each)) for each in images]


@pytest.mark.parametrize("name", ["connect4", "go", "othello-small"])
@settings(max_examples=2)
@given(seed=st.integers(0, 999))
def test_no_position_or_mirror_image_is_in_two_parts(name, seed):
    rules = VARIANTS[name]
    connectgen.write(
        connectgen.generate(rules.game, 200, player=3, seed=seed, **Stated.of(rules).options),
        "g.parquet",
        force=True,
    )
    cli("export g.parquet --split 60,20,20 --split-by position --augment --force -o r.npz")
    train, valid, test = (
        set(forms(rules, load_rows(f"r.{part}.npz")["board"]))
        for part in ("train", "valid", "test")
    )
    assert not (train & valid or train & test or valid & test)
    assert len(train) / len(train | valid | test) == pytest.approx(0.6, abs=0.2)


def test_a_split_by_game_reports_its_leak():
    cli("generate connect4 -p 3 -n 2000 --seed 1 -o g.parquet")
    message = cli("export g.parquet --split 80,20 -o r.npz").err
    train, test = (
        forms(CONNECT4, load_rows(f"r.{part}.npz")["board"]) for part in ("train", "test")
    )
    known = set(train)
    assert f"{np.mean([form in known for form in test]):.1%} of the test positions" in message


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({"unique": True}, 4520),
        ({"symmetry": True}, 627),
        ({"unique": True, "augment": True}, 4520),
    ],
)
def test_unique_keeps_each_position_once_and_labels_no_repeat(options, count, monkeypatch):
    asked = []
    monkeypatch.setattr(
        np, "counting", lambda board, legal: asked.append(len(legal)) or legal, raising=False
    )
    playing = {"game": "tictactoe", "games": 30_000, "player": 1, "seed": 1}
    rows = joined(connectgen.positions(**playing, **options, label="python:fn=numpy.counting"))
    assert (
        len(set(forms(VARIANTS["tictactoe"], rows["board"], False))) == len(rows["move"]) == count
    )
    assert sum(asked) == (4520 if options == {"unique": True} else 627)


def export_in_process(output, resume=False, **recipe):
    with open_datasets(["g.parquet"]) as datasets:
        if output.endswith("/"):
            return export_folder.export_folder(
                datasets, Recipe.parse(**recipe), Path(output), False, resume, 2
            )
        return export(datasets, Recipe.parse(**recipe), Path(output), True, 2)


def test_shuffling_through_the_disk_gives_the_order_that_memory_does(monkeypatch):
    def order(rows):
        return (np.array(rows["game_id"]) * 100 + np.array(rows["ply"])).tolist()

    cli("generate connect4 -p 1 -n 3000 --seed 1 -o g.parquet")
    for name, recipe in (
        ("plain", {}),
        ("a", {"shuffle": True}),
        ("other", {"shuffle": True, "seed": 1}),
    ):
        export_in_process(f"{name}.npz", **recipe)
    monkeypatch.setattr(shuffling, "IN_MEMORY_BYTES", 100_000)
    export_in_process("b.npz", shuffle=True)
    export_in_process("d/", shuffle=True)
    plain, shuffled = load_rows("plain.npz"), load_rows("a.npz")
    assert Path("a.npz").read_bytes() == Path("b.npz").read_bytes()
    assert order(pq.read_table("d")) == order(shuffled) != order(load_rows("other.npz"))
    np.testing.assert_equal(take_rows(shuffled, np.argsort(order(shuffled))), plain)
    assert abs(np.corrcoef(order(plain), order(shuffled))[0, 1]) < 0.02
    buffered = joined(connectgen.positions("g.parquet", shuffle=5000))
    assert sorted(order(buffered)) == order(plain) != order(buffered)


@pytest.mark.parametrize(
    "more", [{}, {"unique": True, "shares": (80, 20)}, {"shuffle": True}], ids=str
)
def test_a_folder_resumes_without_labelling_anything_twice(more, monkeypatch):
    def labeller(board, legal):
        if len(asked) == limit:
            raise ValueError
        asked.append(len(legal))
        return legal

    monkeypatch.setattr(np, "labeller", labeller, raising=False)
    monkeypatch.setattr(export_folder, "PART_BYTES", 1 << 20)
    cli("generate connect4 -p 1 -n 600 --seed 1 -o g.parquet")
    recipe, asked, limit = {"label": "python:fn=numpy.labeller", **more}, [], None
    export_in_process("whole/", **recipe)
    total, asked, limit = sum(asked), [], len(asked) * 2 // 3
    with pytest.raises(connectgen.RunError):
        export_in_process("d/", **recipe)
    asked, limit = [], None
    export_in_process("d/", resume=True, **recipe)
    assert (
        contents("d") == contents("whole")
        and names("d") == names("whole")
        and 0 < sum(asked) < 0.6 * total
    )
    assert "options" in refusal("export g.parquet --sample 1 -o d/ --resume")


@pytest.mark.slow
def test_hard_positions_and_invalid_games_can_be_left_out():
    cli("generate connect4 -p 3 -n 40 --opening 4 --seed 1 -o g.parquet")
    line = "export g.parquet --label perfect:nodes=3000 --min-ply 13"
    assert "budget" in refusal(f"{line} -o r.npz", 1)
    message, _ = (cli(f"{line} --skip-unsolved -j {n} -o {n}.npz").err for n in (1, 2))
    rows = load_rows("1.npz")
    every = joined(connectgen.positions("g.parquet", label="perfect", min_ply=13))
    kept = np.isin(every["game_id"] * 99 + every["ply"], rows["game_id"] * 99 + rows["ply"])
    np.testing.assert_equal(rows, take_rows(every, np.flatnonzero(kept)))
    assert (
        f"Left out {(~kept).sum()} rows" in message
        and Path("1.npz").read_bytes() == Path("2.npz").read_bytes()
    )
    message = cli(
        f"export {SAMPLES}/bad-occupied-cell.csv --game tictactoe --skip-invalid -o s.npz"
    ).err
    assert "left out 1 invalid" in message and set(load_rows("s.npz")["game_id"]) == {1, 2, 3}


def test_every_export_carries_its_manifest():
    cli("generate tictactoe -n 9 --seed 4 -o g.csv")
    for options in (
        "--sample 2 -o r.npz",
        "--sample 2 -o r.parquet",
        "--as features --sample 2 -o r.csv",
    ):
        cli(f"export g.csv {options}")
    stored = str(np.load("r.npz")["connectgen"]), Path("r.csv.manifest").read_text()
    for manifest in (*map(json.loads, stored), manifest_of(pq.read_table("r.parquet"))):
        assert manifest["runs"][0]["seed"] == 4 and manifest["rules"]["columns"] == 3
        assert manifest["export"]["options"]["sample"] == 2 and manifest["export"]["rows"] == 18


@pytest.mark.slow
def test_a_folder_with_its_card_loads_and_its_commands_make_it_again(tmp_path):
    datasets = import_module("datasets")
    cli("generate go --board 5 --komi -1 -p 3:name=a`b -p 4 --opening 2 -n 300 -o g/")
    cli("export g --split 80,10,10 --split-by position --with planes --shuffle -o r/")
    cli("stats g --card g/README.md")
    cli("stats g --card r/README.md")
    assert cli_json("verify g")["problems"] == []
    games, rows = (datasets.load_dataset(name, cache_dir=tmp_path / "hub") for name in "gr")
    counts = json.loads(Path("r/_manifest.json").read_text())["export"]["rows"]
    assert games.num_rows == {"train": 300}
    assert rows.num_rows == {
        "train": counts["train"],
        "validation": counts["valid"],
        "test": counts["test"],
    }
    for line in re.findall(r"^    connectgen (.*)", Path("r/README.md").read_text(), re.MULTILINE):
        cli(line)
    assert contents("rows") | {"README.md": Path("r/README.md").read_bytes()} == contents("r")
