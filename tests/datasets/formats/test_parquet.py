"""Our own Parquet encoder, against the readers of other people."""

import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import datafusion
import duckdb
import numpy as np
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import ROOT, VARIANTS, cli, contents, refusal
from hypothesis import given, settings
from hypothesis import strategies as st

import connectgen
from connectgen.core.batch import NO_RESULT, Batch, offsets_of
from connectgen.core.endings import END_NAMES
from connectgen.core.rows import take_rows
from connectgen.datasets.folders.game_parts import write_part
from connectgen.datasets.formats import arrow
from connectgen.datasets.formats.parquet.columns import KIND_OF, flat
from connectgen.datasets.formats.row_files import ParquetRows, RowForm
from connectgen.datasets.manifest import Manifest
from connectgen.games.playing.cells import hash_table
from connectgen.games.registry import make_rules

BOARDS = [*VARIANTS.values(), make_rules(board=32), make_rules("go", board=19), None]


@st.composite
def batches(draw):
    """Any columns at all: the encoder does not replay the games."""
    rules = draw(st.sampled_from(BOARDS))
    random = np.random.default_rng(draw(st.integers(0, 99)))
    count = draw(st.sampled_from([1, 2, 9, 1025, 2500]))
    shortest, longest = draw(st.sampled_from([(0, 0), (0, 3), (1, 1), (1, 70), (60, 300)]))
    if count < 9 and draw(st.booleans()):  # where a run's header grows, and up to the limit
        shortest, longest = draw(st.sampled_from([(8192, 8194), (9999, 10_000)]))
    plies = random.integers(shortest, longest + 1, count)
    hashes = (
        hash_table(rules)
        if rules and draw(st.booleans())
        else np.arange(draw(st.sampled_from([1, 300, 20_000, 65_533])))
    )
    moves = random.choice(hashes, plies.sum()).astype(np.uint16)

    def column(values, kind):
        return random.choice(draw(st.lists(st.sampled_from(values), min_size=1)), count).astype(
            kind
        )

    imported = draw(st.booleans())
    id_step = draw(st.sampled_from([1, 1, 3, 2**40]))
    first_id = draw(st.sampled_from([0, 2**53]))
    return rules, Batch(
        moves=moves,
        offsets=offsets_of(plies),
        game_id=first_id + id_step * np.arange(count),
        result=column([1, -1, 0, NO_RESULT] if imported else [1, -1, 0], np.int8),
        end=column(range(len(END_NAMES)), np.int8),
        margin=column([np.nan, -7.5, 0.25, 3, 300.5], np.float32),
        skill_x=column(range(6), np.uint8),
        skill_o=column(range(6), np.uint8),
        player_x=column(range(4), np.int32),
        player_o=column(range(4), np.int32),
        players=(None, "5", "", "\u4e95\u5c71"),
        opening=np.minimum(plies, 4).astype(np.int16) if draw(st.booleans()) else None,
        options={"komi": column([np.nan, 6.5, 0], np.float32)} if imported else {},
        imported=imported,
    )


def write(rules, batch, name="g.parquet"):
    write_part(Path(name), [batch], Manifest(len(batch), rules, imported=batch.imported))
    return arrow.to_table([batch])


@pytest.mark.bounds
@settings(max_examples=80)
@given(batches())
def test_every_reader_finds_the_same_rows(drawn):
    table = write(*drawn)
    assert (
        pq.read_table("g.parquet", page_checksum_verification=True).to_pydict() == table.to_pydict()
    )
    assert connectgen.read("g.parquet", workers=1) == table
    assert polars.read_parquet("g.parquet").equals(polars.from_arrow(table))
    assert pa.table(duckdb.sql("from 'g.parquet'")).cast(table.schema) == table
    assert datafusion.read_parquet("g.parquet").to_pydict() == table.to_pydict()
    assert import_module("pandas").read_parquet("g.parquet").equals(table.to_pandas())


@pytest.mark.parametrize("first", [2**53 + 1, 2**53 + 3, 2**62 + 511])
def test_game_numbers_that_a_float_would_round_are_kept(first):
    numbers = first + np.array([0, 2, 5])
    column = flat("game_id", "int64", numbers)
    assert np.frombuffer(column.values.dictionary, "<i8").tolist() == [*range(first, first + 6)]


@settings(max_examples=6)
@given(batches())
def test_datasets_finds_them_too(tmp_path, drawn):
    table = write(*drawn)
    datasets = import_module("datasets")
    with tempfile.TemporaryDirectory(dir=tmp_path) as cache:
        assert (
            datasets.Dataset.from_parquet("g.parquet", cache_dir=cache).to_dict()
            == table.to_pydict()
        )


@st.composite
def training_rows(draw):
    count = draw(st.sampled_from([1, 7, 8, 301]))
    random = np.random.default_rng(draw(st.integers(0, 9)))
    shapes = st.lists(st.integers(1, 9), max_size=3)
    numbers = st.sampled_from([[0], [-1, 0, 1], [-128, 127], [0.25, 1], [np.nan, 1, -1]])
    rows = {"tokens": -np.sort(-random.integers(-1, 3, (count, 5), np.int16))}
    for kind in KIND_OF:
        values = np.array(draw(numbers))
        values = values if kind == "float32" else np.nan_to_num(values).astype(int)
        rows[kind] = random.choice(values, (count, *draw(shapes))).astype(kind)
    return rows


@pytest.mark.bounds
@settings(max_examples=40)
@given(training_rows())
def test_every_reader_finds_the_same_training_rows(rows):
    with Path("r.parquet").open("wb") as stream:
        file = ParquetRows("r.parquet", stream, take_rows(rows, np.arange(0)), RowForm(-1), Path())
        for _ in range(2):
            file.write(file.encode(rows, RowForm(-1)))
        file.finish(Manifest(0, None))
    wanted = {name: 2 * column.tolist() for name, column in rows.items()}
    wanted["tokens"] = [[token for token in row if token != -1] for row in wanted["tokens"]]
    table = pq.read_table("r.parquet", page_checksum_verification=True)
    for read in (
        table,
        polars.read_parquet("r.parquet").to_arrow(),
        pa.table(duckdb.sql("from 'r.parquet'")),
    ):
        assert repr(read.to_pydict()) == repr(wanted)  # which takes NaN for equal to itself


def test_row_groups_know_their_ranges():
    cli("generate connect4 -p 1 -n 120k --start 7 -o g.parquet")
    metadata = pq.read_metadata("g.parquet")
    ranges = [metadata.row_group(n).column(0).statistics for n in range(metadata.num_row_groups)]
    assert [(each.min, each.max) for each in ranges] == [
        (7, 49_999),
        (50_000, 99_999),
        (100_000, 120_006),
    ]
    assert duckdb.sql("select count(*) from 'g.parquet' where game_id > 99990").fetchall() == [
        (20_016,)
    ]


@pytest.mark.slow
def test_the_first_release_of_this_format_reads_todays_files(tmp_path, monkeypatch):
    archive = subprocess.run(
        ["git", "archive", "b16bb58", "connectgen"], cwd=ROOT, capture_output=True
    )
    if archive.returncode:
        pytest.skip("this checkout lacks the history of the first release")
    Path("released").mkdir()
    subprocess.run(["tar", "-xC", "released"], input=archive.stdout, check=True)
    cli("generate go --board 5 --opening 2 -n 40k -o a.parquet -o b/ -o c.json.zst")
    cli("generate go --board 5 -p mcts:sims=9 --targets -n 3 -o d.parquet")
    write(None, Batch.of([([], 0, 0, 0), ([7967], 1, 5, 5)]), "e.parquet")
    sources = [
        str(tmp_path / name) for name in ("a.parquet", "b", "c.json.zst", "d.parquet", "e.parquet")
    ]
    script = "import connectgen, sys; assert connectgen.__version__ == '0.2.0'\n"
    script += "for name in sys.argv[1:]:\n"
    script += "    print(connectgen.read(name).select(['moves', 'result']).to_pydict())"
    monkeypatch.delenv("CONNECTGEN_GAMES_PATH")  # those games are written for today's release
    theirs = subprocess.check_output(
        [sys.executable, "-c", script, *sources], cwd="released", text=True
    )
    ours = [str(connectgen.read(name).select(["moves", "result"]).to_pydict()) for name in sources]
    assert theirs.splitlines() == ours


@pytest.mark.slow
def test_an_export_on_processes_has_the_bytes_and_the_errors_of_one_worker():
    cli("generate --board 10 -p 1 -n 15k --seed 1 -o g.csv")
    cli("export g.csv --split 90,10 -j 1 -o one.parquet")
    cli("export g.csv -j 1 -o one/")
    for method in ("fork", "spawn"):
        env = {"CONNECTGEN_START_METHOD": method}
        cli(f"export g.csv --split 90,10 -j 2 -o {method}.parquet", env=env)
        cli(f"export g.csv -j 2 -o {method}/", env=env)
        assert contents()[f"{method}.test.parquet"] == contents()["one.test.parquet"]
        assert contents(method) == contents("one")
    Path("g.csv").write_text(Path("g.csv").read_text().rsplit(";", 2)[0] + ";11:0,0;")
    assert "g.csv, game 14999" in refusal("export g.csv -j 2 -o bad.parquet", 1)


def test_a_long_runs_chunks_are_cut_into_row_groups_of_the_usual_size():
    line = "generate connect4 -p 1 -n 5M --seed 1 -o"
    cli(f"{line} one.parquet -j 1")
    cli(f"{line} two.parquet -j 2")
    assert Path("one.parquet").read_bytes() == Path("two.parquet").read_bytes()
    file = pq.ParquetFile("two.parquet")
    assert {file.metadata.row_group(n).num_rows for n in range(file.num_row_groups)} == {50_000}
    alone = connectgen.generate("connect4", 100_000, player=1, seed=1, start=4_900_000)
    assert file.read_row_groups([98, 99]).equals(alone)


def test_datafusion_can_skip_rows():
    cli("generate connect4 -p 1 -n 9000 --seed 1 -o g.parquet")
    config = datafusion.SessionConfig().set("datafusion.execution.parquet.pushdown_filters", "true")
    session = datafusion.SessionContext(config)
    session.register_parquet("games", "g.parquet")
    found = session.sql("select game_id from games where plies = 42 order by 1").to_pydict()
    games = pq.read_table("g.parquet").to_pylist()
    assert found["game_id"] == [game["game_id"] for game in games if game["plies"] == 42] != []


def test_every_converted_type_has_its_logical_type():
    cli("generate connect4 -p 1 -n 9 -o g.parquet")
    types = duckdb.sql("select converted_type, logical_type from parquet_schema('g.parquet')")
    assert {bool(old) == bool(new) for old, new in types.fetchall()} == {True}
