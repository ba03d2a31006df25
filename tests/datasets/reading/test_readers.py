"""Files as people bring them: each gives the clean file's games, or a message with the cause."""

import gzip
import json
import re
from contextlib import suppress
from importlib import import_module
from itertools import product
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import ROOT, SAMPLES, VARIANTS, any_skill, cli, cli_json, play, refusal
from hypothesis import given, settings
from hypothesis import strategies as st

import connectgen
from connectgen import DataError
from connectgen.datasets.formats.text import common as text
from connectgen.datasets.manifest import Manifest
from connectgen.datasets.reading.datasets import open_datasets
from connectgen.datasets.reading.stated import Stated
from connectgen.datasets.writing.outputs import Destination, Outputs
from connectgen.jobs.convert import convert
from connectgen.jobs.verify import verify

# answers.jsonl holds a language model's answers, and no games.
GOOD = sorted(
    path.name for path in SAMPLES.glob("*.*") if not path.name.startswith(("bad-", "answers."))
)
CSV = (SAMPLES / "clean.csv").read_text()
REPORT = (SAMPLES / "original.json").read_text()
GAMES = json.loads(REPORT)["games"]
LINES = "".join(json.dumps(game) + "\n" for game in GAMES)
KEPT = ["moves", "result", "skill_x", "skill_o"]
SUFFIXES = ["csv", "json", "jsonl", "parquet", "csv.gz", "json.zst"]


def read(name, content, **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return connectgen.read(name, workers=1, **options)


def checked(name, rules=None):
    with open_datasets([str(name)], Stated.of(rules)) as datasets:
        return verify(datasets, 1)


def write(names, rules, batch):
    manifest = Manifest(len(batch), rules)
    with Outputs(Destination(names, force=True), manifest) as outputs:
        outputs.add(outputs.encoder()(batch, 0))
        outputs.finish(manifest)


@pytest.mark.parametrize("name", GOOD)
def test_samples_hold_the_same_four_games(name):
    games = connectgen.read(SAMPLES / name).to_pydict()
    assert games["moves"] == [game["h"] for game in GAMES]
    assert games["result"] == [1, 0, -1, 1]
    found = checked(SAMPLES / name, VARIANTS["tictactoe"])
    assert (found.games, found.invalid, found.problems) == (4, 0, [])


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("bad-truncated.csv", "game 3: the file ends inside this game, at byte 92"),
        ("bad-footer.parquet", "bad-footer.parquet is damaged"),
    ],
)
@pytest.mark.parametrize(
    "line",
    ["stats {}", "verify {}", "show {}", "convert {} -o g.json", "export {} --as tokens -o t.npz"],
)
def test_every_reader_refuses_a_damaged_file(line, name, cause):
    game = " --game tictactoe" if name.endswith("csv") else ""
    assert cause in refusal(line.format(SAMPLES / name) + game, 1)
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("bad-last-cell-win-as-draw.csv", "game 3, ply 9: it is marked drawn but X won"),
        (
            "bad-occupied-cell.csv",
            "game 0, ply 5: move 256, cell (1, 0), is illegal: the cell is occupied",
        ),
    ],
)
def test_verify_names_the_fault(name, cause):
    done = cli(f"verify {SAMPLES / name} --game tictactoe --json", 1)
    assert f"{name}, {cause}" in done.err
    assert (json.loads(done.out)["games"], json.loads(done.out)["invalid"]) == (4, 1)


def test_a_title_and_a_missing_last_semicolon_are_mentioned():
    err = cli(f"stats {SAMPLES}/title-above.csv {SAMPLES}/spaces-no-last-semicolon.csv").err
    assert "skipped a title line" in err
    assert "no ';'" in err


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("G.CSV", CSV),
        ("g.csv", "\ufeff" + CSV.replace(";", ";\r\n\r\n")),
        ("g.csv", CSV.replace(";", ";\r")),
        ("g.csv", CSV.replace(";", "\n")),
        ("g.csv", "My games, 2024\n,,,\n" + CSV.replace(";", ";,,,\n").replace(",", " , ")),
        ("g.csv", "".join(f'"{record};"\n' for record in CSV.split(";")[:-1])),
        ("g.csv", CSV.replace(",", "\t")),
        ("g.csv", CSV.replace(",", ";")),
        ("g.csv.gz", gzip.compress(CSV.encode())),
        ("G.Json", "\ufeff" + json.dumps(json.loads(REPORT), indent="\t").replace("\n", "\r\n")),
        ("g.json", json.dumps({"a": {"games": "]}"}, "games": [g | {"n": [{}]} for g in GAMES]})),
        ("g.json", json.dumps({"games": [dict(reversed(game.items())) for game in GAMES]})),
        ("g.json", json.dumps(GAMES)),
        ("g.json", "Saved on Monday\n" + REPORT),
        ("g.jsonl", "\ufeff\n" + LINES.replace("\n", "  \r\n\r\n").rstrip()),
        ("g.jsonl", LINES.replace('"o": 5', '"o": 5.0')),
    ],
    ids=lambda value: value if len(value) < 9 else "",
)
@pytest.mark.parametrize("block", [1 << 20, 64])
def test_ordinary_variants(name, content, block, monkeypatch):
    clean = connectgen.read(SAMPLES / "clean.csv")
    monkeypatch.setattr(text, "BLOCK_BYTES", block)
    assert read(name, content) == clean


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("g.csv", "", "is empty"),
        ("g.csv", "name,age\nAda,36\n", "holds no games"),
        ("g.csv", CSV.encode("utf-16"), "UTF-8"),
        ("g.csv", CSV.replace("55!", "75!"), "game 1: a record must begin"),
        ("g.csv", "7" + CSV[1:], "game 0: a record must begin"),
        ("g.csv", CSV.replace("514,2,", "514,x,"), "game 0: expected moves"),
        ("g.csv", CSV.replace("514,2,", "514,70000,"), "game 0: a move is not a position hash"),
        ("g.csv", "55:" + "1," * 20_000 + "1;", "limit of 10,000 moves"),
        ("g.csv", "55:" + "1," * 2_000_000, "limit of 1 MB"),
        ("g.csv.gz", gzip.compress(CSV.encode())[:-12], "cannot read g.csv.gz"),
        ("g.csv.zst", CSV, "cannot read g.csv.zst"),
        ("g.json", REPORT[:150], "cut short"),
        ("g.json", '{"games": []}', "holds no games"),
        ("g.json", '{"name": "Ada"}', "not a HistoryReport"),
        ("g.json", '{"a":' + "[" * 100_000, "limit of 64"),
        ("g.json", LINES, ".jsonl"),
        ("g.json", json.dumps({"games": GAMES, "connectgen": {"format_version": 4}}), "upgrade"),
        ("g.jsonl", LINES[:-9], "game 3: the file is cut short"),
        ("g.jsonl", LINES + '{"h": [1], "o": 1, "x": 1}', 'game 4: the entry has no "w"'),
        ("g.jsonl", LINES + '{"h": "1", "o": 1, "x": 1, "w": null}', "game 4"),
        ("g.jsonl", LINES + '{"h": [1], "o": 9, "x": 1, "w": null}', 'game 4: "o"'),
        ("g.jsonl", LINES + '{"h": [-1], "o": 1, "x": 1, "w": null}', "game 4: a move is not"),
        ("g.parquet", CSV, "not Parquet"),
        ("g.txt", "X0303035X;257,256\nX0909055X;257\n", "game 1: its board differs"),
        ("g.txt", "X0101015X;0", "from 3 to 32"),
    ],
    ids=lambda value: value if len(value) < 30 and isinstance(value, str) else "",
)
def test_bad_files(name, content, cause):
    with pytest.raises(DataError) as error:
        read(name, content)
    assert cause in str(error.value)
    assert name in str(error.value)


@pytest.mark.parametrize("separator", ["\t", ",", '";"'])
def test_clipboard_strings_from_a_spreadsheet(separator):
    clean = SAMPLES / "clipboard.txt"
    assert read("g.txt", clean.read_text().replace(";", separator)) == connectgen.read(clean)


def test_a_last_record_without_its_end_is_replayed_when_the_rules_are_known():
    assert len(read("g.csv", CSV[:-1], game="tictactoe")) == 4
    with pytest.raises(DataError, match="game 3: the file ends inside"):
        read("g.csv", CSV[:-5], game="tictactoe")


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_a_file_cut_between_games_disagrees_with_its_manifest(suffix):
    write([name := f"g.{suffix}"], VARIANTS["go"], play(VARIANTS["go"], 9))
    end = ";" if suffix == "csv" else "\n"
    with pytest.raises(DataError, match="holds 1 games, but its manifest says 9"):
        read(name, Path(name).read_text().split(end)[0] + end)


def test_parquet_damage_is_caught_by_checksums():
    write(["g.parquet"], VARIANTS["connect"], play(VARIANTS["connect"], 2000, 1))
    content = bytearray(Path("g.parquet").read_bytes())
    content[len(content) // 2] ^= 1
    with pytest.raises(DataError, match="damaged"):
        read("g.parquet", bytes(content))


def test_parquet_that_other_tools_have_rewritten():
    import polars

    table = connectgen.generate("go", 50, board=5, seed=1)
    polars.from_arrow(table).write_parquet("polars.parquet")
    table.to_pandas().to_parquet("pandas.parquet")
    assert connectgen.read("polars.parquet") == connectgen.read("pandas.parquet") == table


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("margin", 0.25, "margin is marked"),
        ("end", "cap", "end is marked"),
        ("result", 0, "marked drawn"),
    ],
)
def test_verify_checks_every_claim_of_a_parquet_file(column, value, cause):
    table = connectgen.generate("go", 30, board=5, seed=1)
    place = table.column_names.index(column)
    pq.write_table(table.set_column(place, column, pa.array([value] * 30)), "g.parquet")
    found = checked("g.parquet")
    assert (found.invalid, len(found.faults)) == (30, 10)
    assert cause in found.faults[0].cause


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ("11:3,0,1;", "off the 3x3 board"),
        ("11:99999999999;", "off the 3x3 board"),
        ("11:65535;", "has no pass"),
        ("11:0,1,2;", "stop before the game is over"),
        ("11:0,1,256,257,512,2;", "already over"),
    ],
)
def test_a_bad_move_spoils_its_game_and_not_the_run(record, cause):
    Path("g.csv").write_text(record + CSV)
    found = checked("g.csv", VARIANTS["tictactoe"])
    assert (found.games, found.invalid) == (5, 1)
    assert cause in found.faults[0].cause


def test_rules_come_from_the_manifest_or_the_options():
    assert "--game" in refusal(f"verify {SAMPLES}/clean.csv", 1)
    cli("generate connect4 -n 3 -o g.csv")
    assert "gravity" in refusal("verify g.csv --game go")
    assert "absent.csv" in refusal("stats absent.csv", 1)


@pytest.mark.parametrize("rules", VARIANTS.values(), ids=VARIANTS)
@settings(max_examples=2)
@given(seed=st.integers(1, 2**40), count=st.integers(1, 40))
@pytest.mark.slow
def test_every_pair_of_formats_round_trips(rules, seed, count):
    write(
        [f"a.{suffix}" for suffix in SUFFIXES],
        rules,
        play(rules, count, any_skill(rules), seed=seed),
    )
    games = pq.read_table("a.parquet", columns=KEPT)
    for source, target in product(SUFFIXES, repeat=2):
        with open_datasets([f"a.{source}"]) as datasets:
            convert(datasets, Destination([f"b.{target}"], force=True), 1)
        assert connectgen.read(f"b.{target}", workers=1).select(KEPT) == games
        if target != "parquet":
            assert Path(f"b.{target}").read_bytes() == Path(f"a.{target}").read_bytes()


@pytest.mark.bounds
@pytest.mark.parametrize(
    ("name", "clean"), [("g.csv", CSV), ("g.json", REPORT)], ids=["csv", "json"]
)
@settings(max_examples=300)
@given(
    edits=st.lists(
        st.tuples(
            st.integers(0, 400),
            st.integers(0, 9),
            st.binary(max_size=3) | st.text('0123456789,;:! \n"[]{}', max_size=12).map(str.encode),
        ),
        max_size=4,
    ),
    keep=st.integers(0, 600),
)
def test_damaged_bytes_give_an_answer_or_a_clear_error(name, clean, edits, keep):
    content = bytearray(clean.encode())
    for at, length, insert in edits:
        content[at % len(clean) : at % len(clean) + length] = insert
    Path(name).write_bytes(content[:keep])
    with suppress(DataError):
        found = checked(name, VARIANTS["tictactoe"])
        assert found.problems or 0 <= found.invalid <= found.games > 0


@pytest.mark.parametrize(
    "name", ["games.csv", "games.json", "games.jsonl.zst", "games.parquet", "games"]
)
def test_datasets_of_format_version_1_still_open(name):
    stored = ROOT / "tests" / "stored" / "format-1"
    games = connectgen.read(stored / name)
    assert games.select(KEPT).to_pylist() == json.loads((stored / "expected.json").read_text())
    assert json.loads(games.schema.metadata[b"connectgen"])["runs"][0]["seed"] == 1
    assert cli_json(f"verify {stored / name}") == {
        "games": 6,
        "invalid": 0,
        "faults": [],
        "problems": [],
    }


def test_wildcards_are_expanded_where_the_shell_does_not():
    for name in "ab":
        cli(f"generate tictactoe -n 3 -o {name}.csv")
    assert cli_json("stats *.csv")["games"] == 6
    assert "input" in refusal("convert *.csv -o a.csv --force")


def test_the_manuals_line_loads_json_lines_into_datasets(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    (line,) = re.findall(
        r"`(datasets\.[^`]*games\.jsonl[^`]*)`", (ROOT / "docs/formats.md").read_text()
    )
    cli("generate tictactoe -n 7 -o games.jsonl")
    assert len(eval(line, {"datasets": import_module("datasets")})) == 7
