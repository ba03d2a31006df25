"""Splits, repeats, shuffles and folders of rows."""

import json
import shutil
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
import sabotage
from helpers import (
    CONNECT4,
    OLD,
    ROOT,
    SAMPLES,
    VARIANTS,
    cli,
    contents,
    joined,
    load_rows,
    manifest_of,
    names,
    refusal,
    with_column,
)
from hypothesis import given, settings
from hypothesis import strategies as st

import connectgen
from connectgen.core.rows import take_rows
from connectgen.datasets.reading.batches import merged_batches
from connectgen.datasets.reading.datasets import open_datasets
from connectgen.datasets.reading.stated import Stated
from connectgen.datasets.writing.outputs import Destination
from connectgen.games.playing.cells import symmetries
from connectgen.jobs.export import export
from connectgen.rows import shuffling, to_folder
from connectgen.rows.counts import Totals
from connectgen.rows.maker import RowMaker
from connectgen.rows.pipeline import stream_rows
from connectgen.rows.recipe import Recipe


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
    message = cli("export g.parquet --split 80,20 --split-by game -o r.npz").err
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
    labelled = sum(size for size in asked if size > 1)  # single positions try it for values
    assert 0 <= (4520 if options == {"unique": True} else 627) - labelled <= 3


def export_in_process(output, resume=False, **recipe):
    with open_datasets(["g.parquet"]) as datasets:
        to = Destination([output], force=not output.endswith("/"), resume=resume)
        return export(datasets, Recipe.parse(**recipe), to, 2)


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
    "more", [{}, {"unique": True, "shares": "80,20"}, {"shuffle": True}], ids=str
)
def test_a_folder_resumes_without_labelling_anything_twice(more, monkeypatch):
    def labeller(board, legal):
        if len(asked) == limit:
            raise ValueError
        asked.extend([len(legal)] * (len(legal) > 1))  # single positions try it for values
        return legal

    monkeypatch.setattr(np, "labeller", labeller, raising=False)
    monkeypatch.setattr(to_folder, "PART_BYTES", 1 << 20)
    cli("generate connect4 -p 1 -n 600 --seed 1 -o g.parquet")
    recipe, asked, limit = {"label": "python:fn=numpy.labeller", **more}, [], None
    export_in_process("whole/", **recipe)
    total, asked, limit = sum(asked), [], len(asked) * 2 // 3
    with pytest.raises(connectgen.RunError):
        export_in_process("d/", **recipe)
    asked, limit = [], None
    export_in_process("d/", resume=True, **recipe)
    assert contents("d") == contents("whole")
    assert names("d") == names("whole")
    assert 0 < sum(asked) < 0.6 * total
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
    assert f"Left out {(~kept).sum()} rows" in message
    assert Path("1.npz").read_bytes() == Path("2.npz").read_bytes()
    message = cli(
        f"export {SAMPLES}/bad-occupied-cell.csv --game tictactoe --skip-invalid -o s.npz"
    ).err
    assert "left out 1 invalid" in message
    assert set(load_rows("s.npz")["game_id"]) == {1, 2, 3}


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
        assert manifest["runs"][0]["seed"] == 4
        assert manifest["rules"]["columns"] == 3
        assert manifest["export"]["options"]["sample"] == 2
        assert manifest["export"]["rows"] == 18


def least_images(boards):
    turns = [np.rot90(face, n, (1, 2)) for face in (boards, boards[:, ::-1]) for n in range(4)]
    return [min(turn[row].tobytes() for turn in turns) for row in range(len(boards))]


@pytest.mark.parametrize("more", ["", "--unique", "--sample 3 --shuffle"])
def test_a_split_by_both_shares_nothing_and_training_loses_no_row(more):
    cli("generate --board 4 --connect 3 -p 1 -n 900 --seed 1 -o g.parquet")
    line = "export g.parquet --split 70,15,15"
    assert "held-out rows whose position" in cli(f"{line} {more} --split-by both -o b.npz").err
    cli(f"{line} {more.replace('--unique', '')} -o g.npz")
    cli(f"{line} {more} --split-by both -o b/")
    earlier, games = set(), set()
    for part in ("train", "valid", "test"):
        rows, dealt = load_rows(f"b.{part}.npz"), load_rows(f"g.{part}.npz")
        own = least_images(rows["board"])
        kept = [board for board in least_images(dealt["board"]) if board not in earlier]
        assert set(own) == set(kept)
        assert more == "--unique" or sorted(own) == sorted(kept)
        assert own
        assert games.isdisjoint(rows["game_id"])
        folder = pq.read_table(sorted(Path("b").glob(f"{part}-*")))
        assert sorted(folder["game_id"].to_pylist()) == sorted(rows["game_id"])
        earlier |= set(own)
        games |= set(rows["game_id"])


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
def test_a_split_by_both_does_not_flatter_a_model_as_one_by_position_does():
    from sklearn.neural_network import MLPClassifier

    def examples(name):
        rows = load_rows(name)
        stones = rows["board"].reshape(len(rows["ply"]), -1)
        return np.c_[stones > 0, stones < 0].astype("f4"), rows["outcome"]

    for seed, name in enumerate(("g", "fresh")):
        cli(f"generate go --skill 3 --opening 4 -n 500 --seed {seed} -o {name}.parquet")
    cli("export fresh.parquet -o fresh.npz")
    flattery = {}
    for way in ("position", "both"):
        done = cli(f"export g.parquet --split 70,30 --split-by {way} -o {way}.npz")
        assert ("result leaks" in done.err) == (way == "position")
        model = MLPClassifier((64,), max_iter=12, random_state=0, learning_rate_init=3e-3)
        model.fit(*examples(f"{way}.train.npz"))
        held_out, true = (
            model.score(*examples(f"{name}.npz")) for name in (f"{way}.test", "fresh")
        )
        flattery[way] = held_out - true
    assert flattery["position"] > 0.15, flattery
    assert abs(flattery["both"]) < 0.05, flattery


@pytest.mark.slow
def test_unique_counts_the_side_unless_the_sides_are_alike(tmp_path):
    """In this game O may pass at once. Then X and O each face one stone of the other's."""
    games = shutil.copytree(ROOT / "examples/games/misere", "games/misere").replace("misere", "")
    spec, rules = Path(games, "misere/spec.py"), Path(games, "misere/rules.py")
    rules.write_text(
        rules.read_text()
        .replace("return move < 9 and", "return pos.ply == 0 if move == 9 else")
        .replace("pos.board[move] = stone", "pos.board[move] = stone * (move < 9)")
    )
    plain = spec.read_text().replace('game = "misere"', 'game = "misere"\n    has_pass = True')
    env = {"CONNECTGEN_GAMES_PATH": str(Path(games).absolute())}
    for declared, empty_boards in (("", 2), (" sides_alike =", 1)):
        spec.write_text(plain.replace("has_pass =", f"has_pass ={declared}"))
        cli("generate misere -p 1 -n 200 --seed 1 -o g.parquet --force", env=env)
        cli("export g.parquet --unique --max-ply 1 -o r.npz --force", env=env)
        assert (~load_rows("r.npz")["board"].any(axis=(1, 2))).sum() == empty_boards


@pytest.mark.parametrize("output", ["-o r.npz", "-o r.parquet", "--as features -o r.csv"])
def test_a_new_split_leaves_no_part_of_an_old_one(output):
    cli("generate connect4 -p 1 -n 99 --seed 1 -o g.parquet")
    cli(f"export g.parquet --split 80,10,10 {output}")
    assert "--force" in refusal(f"export g.parquet --split 90,10 {output}")
    cli(f"export g.parquet --split 90,10 {output} --force")
    assert not any("valid" in name for name in names())
    (mine := Path("r.valid." + output.rpartition(".")[2])).write_text("my own")
    cli(f"export g.parquet --split 90,10 {output} --force")
    assert mine.read_text() == "my own"


@pytest.mark.slow
def test_a_kill_never_leaves_parts_of_two_splits():
    Path("old").mkdir()
    cli("generate connect4 -p 1 -n 99 --seed 1 -o g.parquet")
    cli("export g.parquet --split 40,30,30 -o old/r.npz")
    old = contents("old")
    for step in count():
        folder = shutil.copytree("old", f"step-{step}")
        line = f"export g.parquet --split 80,20 -o {folder}/r.npz --force"
        if not cli(line, None, prepare=partial(sabotage.kill_at, step)).returncode:
            break
        left = {name: part == old[name] for name, part in contents(folder).items() if name in old}
        assert len(set(left.values())) <= 1
        assert "r.train.npz" not in left or "r.test.npz" in left
    assert step > 4


def test_resuming_an_export_notices_any_change_to_what_its_rows_come_from():
    def exported(source, options, column):
        cli(f"export {source} {options} -o {column}/ --resume")
        return pq.read_table(f"{column}/part-00000.parquet")[column].to_pylist()[0]

    for margin, komi in ((3, 5), (4, 5), (4, 6)):
        Path("k.sgf").write_text(f"(;SZ[5];B[aa])(;SZ[5]KM[{komi}]RE[B+{margin}];B[cc];W[bb])")
        assert exported("k.sgf", "--with side", "komi") == komi
        assert exported("k.sgf", "--with margin", "margin") == margin
    table = connectgen.generate("tictactoe", 2, player="perfect", targets=True)
    for value in (0.25, 0.5):
        changed = [[value] * len(row) for row in table["value"].to_pylist()]
        pq.write_table(with_column(table, "value", changed), "g.parquet")
        assert exported("g.parquet", "--label recorded", "value") == value


@pytest.mark.slow
def test_a_long_games_rows_are_made_a_few_megabytes_at_a_time():
    table = connectgen.generate("go", 2, board=19, player=1, seed=1)
    with open_datasets([table]) as datasets:
        recipe = Recipe(extras=("planes", "next"), augment=True)
        maker = RowMaker.create(recipe, datasets[0].rules, (), 1)
        totals = Totals()
        pieces = [rows for (rows,) in stream_rows(maker, merged_batches(datasets, 1), totals)]
    assert max(sum(column.nbytes for column in rows.values()) for rows in pieces) <= 8 << 20
    plies = [ply for length in table["plies"].to_pylist() for ply in range(length)]
    assert joined(pieces)["ply"][::8].tolist() == plies
    assert totals.games == 2


def test_a_bad_suffix_is_refused_before_anything_is_compiled(tmp_path):
    cli(f"{OLD} -o g.parquet")
    done = cli("export g.parquet -o x.json", 2, env={"CONNECTGEN_CACHE_DIR": str(tmp_path / "c")})
    assert "Compiling" not in done.err
    assert not names("c")


@pytest.mark.parametrize("more", ["", "--unique --split 80,20 --split-by position", "--shuffle"])
@pytest.mark.slow
def test_three_shards_give_the_bytes_of_one_run(more):
    cli("generate tictactoe -p 1 -n 95 --seed 1 -o g.parquet")
    line = f"export g.parquet --label perfect --part-size 10 {more}"
    cli(f"{line} -o whole/")
    for shard in (3, 1):
        assert "ends last" in cli(f"{line} --shard {shard}/3 -o d/").err
    assert "incomplete" in refusal("stats d --card c.md", 1)
    assert "cannot continue" in refusal(f"{line} --seed 5 --shard 2/3 -o d/")
    cli(f"{line} --shard 2/3 -o d/")
    assert contents("d") == contents("whole")
    assert names("d") == names("whole")
