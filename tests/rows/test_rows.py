"""Training rows, against an independent replay."""

import csv
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import (
    EVERY_VARIANT,
    SAMPLES,
    VARIANTS,
    any_skill,
    cli,
    joined,
    load_rows,
    names,
    refusal,
    slow,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from referee import point_of, referee_for
from sgfmill import boards

import connectgen
from connectgen import UsageError
from connectgen.analysis.fingerprints import game_fingerprints
from connectgen.core.batch import Batch
from connectgen.datasets.reading.datasets import open_datasets
from connectgen.datasets.reading.stated import Stated
from connectgen.datasets.writing.outputs import Destination
from connectgen.games.playing.cells import symmetries
from connectgen.games.registry import make_rules
from connectgen.games.spec import PASS_HASH
from connectgen.jobs import export as exporting
from connectgen.jobs.generate import generate
from connectgen.players.spec import parse_player
from connectgen.rows import to_files
from connectgen.rows.recipe import Recipe
from connectgen.selfplay.settings import make_settings


def dataset(rules, games, player=None, name="g.parquet", seed=1, opening=0):
    settings = make_settings(rules, player or any_skill(rules), opening=opening, seed=seed)
    generate(settings, range(games), Destination([name]), 1)
    return connectgen.read(name).to_pylist()


def export(output="r.npz", source="g.parquet", rules=None, **recipe):
    with open_datasets([source], Stated.of(rules)) as datasets:
        exporting.export(datasets, Recipe(**recipe), Destination([output], force=True), 2)
    return load_rows(output) if output.endswith("npz") else None


@pytest.mark.bounds
@pytest.mark.parametrize("rules", EVERY_VARIANT)
def test_positions_equal_the_referees(rules):
    games = dataset(rules, 6, opening=2)
    expected = []
    for game in games:
        referee = referee_for(rules)
        for ply, move in enumerate(game["moves"]):
            point = point_of(move)
            cell = rules.cells if point is None else point[1] * rules.columns + point[0]
            board = (np.reshape(referee.board(), (rules.rows, -1)) * referee.mover).tolist()
            row = board, referee.legal(), cell, game["result"] * referee.mover, game["game_id"], ply
            expected += [row] * (ply >= 2)
            referee.play(point)
    rows = export()
    assert " ".join(f"{name}:{column.dtype}" for name, column in rows.items()) == (
        "board:int8 legal:bool move:int16 outcome:int8 game_id:int64 ply:int16"
    )
    assert list(zip(*(column.tolist() for column in rows.values()), strict=True)) == expected
    export("r.parquet")
    assert [tuple(row.values()) for row in pq.read_table("r.parquet").to_pylist()] == expected


def test_tokens():
    rules = VARIANTS["go-oblong"]
    games = dataset(rules, 20)
    cells = [[rules.cell_of(move) for move in game["moves"]] for game in games]
    rows, longest = export(kind="tokens"), max(map(len, cells))
    assert rows["tokens"].tolist() == [each + [-1] * (longest - len(each)) for each in cells]
    assert rows["result"].tolist() == [game["result"] for game in games]
    export("r.parquet", kind="tokens")
    assert pq.read_table("r.parquet")["tokens"].to_pylist() == cells


@pytest.mark.parametrize("name", ["connect4", slow("exact")])
def test_features_equal_the_referees(name):
    rules, expected = VARIANTS[name], []
    for game in dataset(rules, 5):
        referee = referee_for(rules)
        for move, reply in zip(game["moves"], [*game["moves"][1:], None], strict=True):
            mover = referee.mover
            referee.play(point_of(move))
            lines = [
                int(point not in referee.stones and referee.wins(point, stone))
                for stone in (-mover, mover)
                for point in referee.points
            ]
            reply = None if reply is None else rules.cell_of(reply) + 1
            expected.append(
                [" XO"[mover], int(referee.end == "line"), *referee.board(), *lines, reply]
            )
    export("f.parquet", kind="features")
    export("f.csv", kind="features")
    assert [list(row.values()) for row in pq.read_table("f.parquet").to_pylist()] == expected
    as_text = [["" if value is None else str(value) for value in row] for row in expected]
    assert list(csv.reader(Path("f.csv").read_text().splitlines()))[1:] == as_text


def test_features_reproduce_the_human_tables(data):
    games = []
    for path in sorted((data / "tictactoe-human").glob("*.csv")):
        for row in csv.DictReader(path.read_text().splitlines()):
            stones = {cell for cell in range(9) if float(row[f"{cell + 1}_played"])}
            if len(stones) == 1:
                games.append(([], []))
            if stones:
                games[-1][0].append((stones - set(games[-1][0])).pop())
                games[-1][1].append(row)
    with Path("g.csv").open("w") as file:
        for cells, rows in games:
            mark = ":" if float(rows[-1]["win"]) or len(cells) < 9 else "!"
            file.write(f"00{mark}{','.join(str(cell % 3 << 8 | cell // 3) for cell in cells)};")
    manifest = f'{{"format_version": 1, "count": {len(games)}, "resignations": true}}'
    Path("g.csv.manifest").write_text(manifest)  # two of the games are unfinished
    export("f.csv", "g.csv", rules=VARIANTS["tictactoe"], kind="features")
    ours = list(csv.DictReader(Path("f.csv").read_text().splitlines()))
    theirs = [row for _, rows in games for row in rows]
    assert len(ours) == len(theirs) > 150
    assert list(ours[0]) == list(theirs[0])[1:]
    for our, their in zip(ours, theirs, strict=True):
        assert our.pop("player") == their["player"]
        assert all(int(our[key]) == float(their[key]) for key in our if key != "next_move")


def test_ply_limits_and_sampling():
    dataset(VARIANTS["connect"], 2000, 3, opening=4)
    assert export()["ply"].min() == 4
    assert export(min_ply=0, max_ply=0)["ply"].tolist() == [0] * 2000
    rows, again, other = (export(min_ply=2, max_ply=7, sample=2, seed=seed) for seed in (0, 0, 1))
    assert (np.bincount(rows["game_id"]) == 2).all()
    assert np.bincount(rows["ply"])[2:] == pytest.approx([4000 / 6] * 6, rel=0.15)
    assert (rows["ply"] == again["ply"]).all()
    assert (rows["ply"] != other["ply"]).any()


def test_each_merged_run_keeps_its_own_opening():
    for name, opening in (("a.csv", 0), ("b.csv", 3)):
        dataset(VARIANTS["tictactoe"], 2, name=name, opening=opening)
    cli("convert a.csv b.csv -o g.parquet")
    rows = export()
    assert [rows["ply"][rows["game_id"] == game].min() for game in range(4)] == [0, 0, 3, 3]


@pytest.mark.slow
@pytest.mark.parametrize(
    "label", ["1", "5:epsilon=0.1", "alphabeta:depth=2", "mcts:sims=30", "perfect"]
)
def test_labels_are_policies_over_the_legal_moves(label):
    dataset(VARIANTS["tictactoe"], 30, 1)
    rows = export(label=parse_player(label), for_imitation=True)
    wins = np.pad(rows["lines"][:, 0], ((0, 0), (0, 1)))
    can_win, on_wins = wins.any(axis=1), (rows["policy"] * wins).sum(axis=1)
    assert can_win.sum() > 20
    assert (rows["value"][can_win] == 1).all()
    assert (on_wins[can_win].min() > 0.9) == (label != "1")
    assert rows["policy"].dtype == rows["value"].dtype == np.float32
    assert rows["policy"].sum(axis=1) == pytest.approx(1)
    assert not rows["policy"][~rows["legal"]].any()
    assert (abs(rows["value"]) <= 1).all()


@pytest.mark.slow
def test_perfect_labels_are_the_best_moves_and_keep_their_promise():
    dataset(VARIANTS["tictactoe"], 200, "perfect", opening=3)
    rows = export(label=parse_player("perfect"))
    assert (rows["value"] == rows["outcome"]).all()
    assert rows["value"].any()
    assert rows["policy"][np.arange(len(rows["move"])), rows["move"]].all()


@pytest.mark.parametrize(
    ("name", "copies"),
    [
        ("tictactoe", 8),
        ("nineboard", 8),
        ("go-oblong", 4),
        ("connect4", 2),
        ("othello", 4),
        ("misere", 8),
    ],
)
@pytest.mark.slow
def test_augmented_rows_are_those_of_the_turned_games(name, copies):
    rules = VARIANTS[name]
    length = len(dataset(rules, 1, 1)[0]["moves"])
    rows = export(augment=True, label=parse_player(1))
    assert len({tuple(rows["move"][copy::copies]) for copy in range(copies)}) == copies
    tokens = export(kind="tokens", augment=True)["tokens"]
    for copy in range(copies):
        referee = referee_for(rules)
        assert (tokens[copy] == rows["move"][copy::copies]).all()
        for row in range(copy, copies * length, copies):
            assert (rows["board"][row].ravel() * referee.mover).tolist() == referee.board()
            assert rows["legal"][row].tolist() == referee.legal()
            assert rows["policy"][row, rows["move"][row]] > 0
            referee.play([*referee.points, None][rows["move"][row]])


def test_no_twin_crosses_a_split_in_this_run_or_another():
    def forms(path):
        for tokens in np.load(path)["tokens"]:
            grid = np.zeros(9, int)
            grid[tokens[tokens >= 0]] = 1 + np.arange((tokens >= 0).sum())
            faces = (grid.reshape(3, 3), grid.reshape(3, 3).T)
            yield min(np.rot90(face, turns).tobytes() for face in faces for turns in range(4))

    parts = {"train": [], "valid": [], "test": []}
    for seed in (1, 2):
        dataset(VARIANTS["tictactoe"], 3000, 1, name=f"{seed}.csv", seed=seed)
        cli(f"export {seed}.csv --as tokens --split 80,10,10 -o {seed}.npz")
        for part, found in parts.items():
            found += forms(f"{seed}.{part}.npz")
    train, valid, test = map(set, parts.values())
    assert not train & valid
    assert not train & test
    assert not valid & test
    assert [len(found) / 6000 for found in parts.values()] == pytest.approx(
        [0.8, 0.1, 0.1], abs=0.03
    )


def test_the_hash_behind_splits_is_pinned():
    games = Batch.of([([257, 256, 0, 514, 2, 512, 1], 1, 5, 5)])
    assert game_fingerprints(games, VARIANTS["tictactoe"]).tolist() == [109239123619862754]


def test_an_illegal_game_stops_the_export():
    line = f"export {SAMPLES}/bad-occupied-cell.csv --game tictactoe --as positions -o r.parquet"
    assert "game 0, ply 5" in refusal(line, 1)
    assert not names()


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("--as features -o f.csv", "connect games"),
        ("--as boards -o r.npz", "unknown kind"),
        ("--as positions -o r.csv", ".npz or .parquet"),
        ("--as positions -o r.npz --split 80,10,5", "add up to 95"),
        ("--as tokens -o r.npz --label 5", "--label"),
        ("--as tokens -o g.parquet --force", "input"),
    ],
)
def test_bad_exports_are_refused(arguments, named):
    dataset(VARIANTS["go"], 2)
    assert named in refusal(f"export g.parquet {arguments}")
    assert names() == ["g.parquet"]


def test_an_npz_too_large_for_memory_names_parquet(monkeypatch):
    dataset(VARIANTS["connect"], 100)
    monkeypatch.setattr(to_files, "memory_limit", lambda: 100_000)
    with pytest.raises(UsageError, match="parquet"):
        export()
    assert names() == ["g.parquet"]


def test_othello_gpt_tokens_and_boards():
    cli("generate othello -p 1 -n 200 --seed 1 -o g.parquet")
    for name in ("t.npz", "t.parquet"):
        cli(f"export g.parquet --as tokens --vocab othello-gpt --with board -o {name}")
    rows, table = load_rows("t.npz"), pq.read_table("t.parquet")
    cells = [cell for cell in range(64) if cell not in (27, 28, 35, 36)]
    assert rows["tokens"].shape == (200, 60)
    assert set(rows["tokens"][:, 0]) == {20, 27, 34, 41}
    games = connectgen.read("g.parquet")["moves"].to_pylist()
    shortest = sorted(range(200), key=lambda game: np.count_nonzero(rows["tokens"][game]))
    for game in [*shortest[:3], *[n for n in range(200) if PASS_HASH in games[n]][:3]]:
        referee, tokens, seen = referee_for(VARIANTS["othello"]), [], []
        for point in map(point_of, games[game]):
            referee.play(point)
            if point:
                tokens.append(1 + cells.index(point[1] * 8 + point[0]))
                seen.append(np.reshape(referee.board(), (8, 8)).tolist())
        assert rows["tokens"][game].tolist() == tokens + [0] * (60 - len(tokens))
        assert rows["boards"][game, : len(seen)].tolist() == seen == table["boards"][game].as_py()
        assert table["tokens"][game].as_py() == tokens
    checked = connectgen.replay(rows["tokens"], game="othello", vocab="othello-gpt")
    assert checked["done"].all()
    assert (checked["legal_plies"] == checked["plies"]).all()
    assert (checked["result"] == rows["result"]).all()
    assert connectgen.replay([[20, 61], [1]], game="othello", vocab="othello-gpt")[
        "legal_plies"
    ].tolist() == [1, 0]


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
    assert (rows["side"] == rows["ply"] & 1).all()
    assert (rows["komi"] == 0.5).all()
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
