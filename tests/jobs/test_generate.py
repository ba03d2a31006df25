"""`generate` from the outside."""

import gzip
import json
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import cli, cli_json, contents, names, refusal

import connectgen

ALL = "-o g.csv -o g.json -o g.jsonl.gz -o g.csv.zst -o g.parquet"


def plain_csv(text):
    """A reader that follows docs/formats.md and nothing else."""
    for record in text.split(";")[:-1]:
        values = [int(value) for value in record[3:].split(",") if value]
        result = 0 if record[2] == "!" else 1 if len(values) % 2 else -1
        yield [value for value in values if value != 65534], result, int(record[1]), int(record[0])


def plain_json(entries):
    return [(g["h"], {True: -1, False: 1, None: 0}[g["w"]], g["x"], g["o"]) for g in entries]


@pytest.mark.parametrize(
    "game",
    ["connect --board 7x5 --connect 3 --exact", "nineboard", "go --board 4x3 --ko simple --komi 0"],
)
def test_plain_python_reads_every_format_back(game):
    report = cli_json(f"generate {game} -p shuffle -p 5:epsilon=0.5 -n 500 --seed 3 {ALL}")
    table = pq.read_table("g.parquet")
    columns = table.select(["moves", "result", "skill_x", "skill_o"]).to_pydict()
    games = list(zip(*columns.values(), strict=True))
    history = json.loads(Path("g.json").read_text())
    assert list(plain_csv(Path("g.csv").read_text())) == plain_json(history["games"]) == games
    assert (
        plain_json(map(json.loads, gzip.decompress(Path("g.jsonl.gz").read_bytes()).split()))
        == games
    )
    assert pa.input_stream("g.csv.zst").read() == Path("g.csv").read_bytes()
    assert re.fullmatch(r"([0-5]{2}[:!]\d+(,\d+)*;)+", Path("g.csv").read_text())

    for key, name, result in (("x_wins", "xWin", 1), ("o_wins", "oWin", -1), ("draws", "draws", 0)):
        assert report[key] == columns["result"].count(result)
        assert history[f"{name}Percentage"] == round(report[key] / 5, 2)
    assert history["skillXEngineAIML"] is history["skillOEngineAIML"] is True
    assert report["distinct"] == len({tuple(moves) for moves in columns["moves"]})
    assert report["mean_plies"] == sum(map(len, columns["moves"])) / 500
    assert report["bytes"] == sum(len(v) for k, v in contents().items() if "manifest" not in k)
    manifest = json.loads(table.schema.metadata[b"connectgen"])
    assert manifest == history["connectgen"] == json.loads(Path("g.csv.manifest").read_text())


def test_the_manifest_and_the_schema():
    line = "generate --board 10 --player-o 1 --player-o mcts:sims=4 -n 10 --seed 7 --opening 0"
    cli(f"{line} -o g.parquet")
    table = pq.read_table("g.parquet")
    assert json.loads(table.schema.metadata[b"connectgen"]) == {
        "format_version": 2,
        "count": 10,
        "rules": {"game": "connect", "columns": 10, "rows": 10, "connect": 5,
                  "gravity": False, "exact": False},
        "runs": [
            {
                "version": connectgen.__version__, "engine_version": 4, "seed": 7, "start": 0,
                "count": 10, "players_x": ["5"], "players_o": ["1", "mcts:sims=4"], "opening": 0,
            }
        ],
    }  # fmt: skip
    assert " ".join(f"{field.name}:{field.type}" for field in table.schema) == (
        "game_id:int64 moves:list<element: uint16> plies:int16 result:int8 end:string margin:float "
        "skill_x:uint8 skill_o:uint8 player_x:string player_o:string"
    )
    assert table["margin"].null_count == 10
    assert set(table["player_o"].to_pylist()) == {"1", "mcts:sims=4"}


@pytest.mark.slow
def test_bytes_do_not_depend_on_workers_or_start_method():
    runs = []
    for workers, method in ((1, ""), (2, "fork"), (3, "spawn")):
        line = f"generate -p shuffle -n 90001 --start 5 --seed 9 -j {workers} {ALL} --force"
        cli(line, env={"CONNECTGEN_START_METHOD": method})
        runs.append(contents())
    assert runs[0] == runs[1] == runs[2]
    alone = connectgen.generate(games=1, player="shuffle", seed=9, start=77_777).to_pylist()
    assert alone == pq.read_table("g.parquet").slice(77_772, 1).to_pylist()


def test_a_fresh_seed_is_printed_and_names_the_default_file():
    done = cli("generate tictactoe -n 1000")
    seed = re.search(r"Seed +(\d+)", done.out)[1]
    assert names() == [f"connect-3x3-3_x5_o5_1000_seed{seed}.parquet"]
    assert "few positions" in done.err and "95% interval" in done.out
    assert pq.read_table(names()[0]) == connectgen.generate("tictactoe", 1000, seed=int(seed))


@pytest.mark.parametrize("suffix", ["csv", "json", "jsonl.gz", "parquet"])
def test_stdout_gets_the_games_and_nothing_else(suffix):
    done = cli(f"generate -p 1 -n 300 -o - --format {suffix} -o g.{suffix}")
    assert done.stdout == Path(f"g.{suffix}").read_bytes() and "X wins" in done.err
    assert cli_json("stats -", stdin=done.stdout)["games"] == 300


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("--board 40", "--board"),
        ("-p wizard", "wizard"),
        ("-p human", "connectgen play"),
        ("-n 0", "-n/--games"),
        ("-j 0", "--workers"),
        ("--komi 6.5", "--komi"),
        ("--seed 9007199254740992", "--seed"),
        ("--bogus", "--bogus"),
        ("-o g.csv -o g.xlsx", "g.xlsx"),
        ("-o g.csv -o absent/g.csv", "no folder absent"),
        ("-o /proc/g.csv", "/proc/g.csv"),
        ("-o g.csv -o ./g.csv", "twice"),
        ("-o g.sgf", "SGF holds go"),
        ("-o -", "--format"),
        ("-o g.csv --no-output", "--no-output"),
        ("-o g.csv --resume", "folder"),
        ("-o d/ --shard 1/2", "--seed"),
        ("-o d/ --seed 1 --shard 0/2", "K from 1"),
    ],
)
def test_bad_usage_is_refused_by_name(arguments, named):
    assert named in refusal(f"generate {arguments}")
    assert not names()


def test_a_file_is_replaced_only_with_force_and_only_by_a_whole_one():
    Path("g.csv").write_text("mine")
    assert "--force" in refusal("generate -n 5 -o g.csv")
    refusal("generate -n 5 -o g.csv --force -p perfect:nodes=10", 1)
    assert contents() == {"g.csv": b"mine"}
    cli("generate -n 5 -o g.csv --force")
    assert names() == ["g.csv", "g.csv.manifest"] and Path("g.csv").read_text().count(";") == 5
