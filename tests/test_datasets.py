"""`stats`, `convert` and `show`."""

import json
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from helpers import SAMPLES, cli, cli_json, contents, names, refusal
from sgfmill import sgf, sgf_grammar, sgf_moves

import connectgen
from connectgen.games.playthrough import Playthrough
from connectgen.games.registry import make_rules

CLIPBOARD = "X0303035O;512,257,513,514,258,0"


def test_stats_agree_with_generate_and_with_the_games():
    made = cli_json("generate connect4 -p 1 -p 3 -n 5000 -o g.json")
    counted, games = cli_json("stats g.json --plot p.svg"), connectgen.read("g.json").to_pylist()
    assert all(made[key] == counted[key] for key in made.keys() & counted.keys())
    assert counted["lengths"] == Counter(str(game["plies"]) for game in games)
    centre = [(game["result"] + 1) / 2 for game in games if game["moves"][0] == 0x0305]
    assert counted["first_moves"]["773"] == {
        "games": len(centre),
        "x_score": sum(centre) / len(centre),
    }
    assert "<svg" in Path("p.svg").read_text()


def test_stats_need_no_rules():
    out = cli(f"stats {SAMPLES}/original.json --plot p.png").out
    assert "50.00%" in out and "first move" in out and "###" in out
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


def test_merging_renumbers_and_records_each_run():
    cli("generate tictactoe -n 3 --seed 1 --start 50 -o a.csv")
    cli("generate tictactoe -n 2 --seed 2 -o b.parquet")
    assert connectgen.read("a.csv")["game_id"].to_pylist() == [50, 51, 52]
    cli(
        f"convert a.csv b.parquet {SAMPLES}/clean.csv --game tictactoe "
        "-o c.parquet -o d/ --part-size 4"
    )
    for merged in map(connectgen.read, ("c.parquet", "d")):
        manifest = json.loads(merged.schema.metadata[b"connectgen"])
        assert merged["game_id"].to_pylist() == list(range(9))
        assert (manifest["count"], [run["seed"] for run in manifest["runs"]]) == (9, [1, 2])

    cli("generate connect4 -n 2 -o other.csv")
    before = contents()
    assert "different rules" in refusal("convert a.csv other.csv -o e.csv", 1)
    assert "--game" in refusal(f"convert a.csv {SAMPLES}/clean.csv -o e.csv", 1)
    Path("link.csv").symlink_to("a.csv")
    for line in ("a.csv -o a.csv", "a.csv -o link.csv", "d -o d/", "d/part-00000.parquet -o d/"):
        assert "input" in refusal(f"convert {line} --force")
    Path("link.csv").unlink()
    assert contents() == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "count"),
    [("--board 3", 8), ("--board 4x3", 4), ("--board 3 --gravity", 2)],
)
def test_unique_drops_repeats_under_the_boards_own_symmetries(options, count):
    cli(f"generate {options} --connect 3 -p 1 -n 5000 -o g.csv")
    games = [tuple(moves) for moves in connectgen.read("g.csv")["moves"].to_pylist()]
    right = 3 if "4x3" in options else 2
    ways = [
        lambda a, b: (a, b), lambda a, b: (right - a, b), lambda a, b: (a, 2 - b),
        lambda a, b: (right - a, 2 - b), lambda a, b: (b, a), lambda a, b: (2 - b, a),
        lambda a, b: (b, 2 - a), lambda a, b: (2 - b, 2 - a),
    ]  # fmt: skip
    for flags, used in (("--unique", 1), ("--unique --symmetry", count)):
        firsts = {}
        for moves in games:
            form = min(tuple(way(*divmod(move, 256)) for move in moves) for way in ways[:used])
            firsts.setdefault(form, list(moves))
        cli(f"convert g.csv {flags} -o u/ --force --part-size 700")
        assert connectgen.read("u")["moves"].to_pylist() == list(firsts.values())


def sgf_games():
    cli("generate go --board 7 --komi 6 -p shuffle -n 6 --seed 1 -o g.sgf -o g.csv")
    rules = make_rules("go", board=7, komi=6)
    trees = sgf_grammar.parse_sgf_collection(Path("g.sgf").read_bytes())
    for tree, moves in zip(trees, connectgen.read("g.csv")["moves"].to_pylist(), strict=True):
        yield (
            sgf.Sgf_game.from_coarse_game_tree(tree),
            Playthrough(rules, map(rules.cell_of, moves)),
        )


@pytest.mark.slow
def test_sgfmill_sees_the_same_final_board():
    for record, game in sgf_games():
        board, plays = sgf_moves.get_setup_and_moves(record)
        for colour, point in plays:
            if point:
                board.play(*point, colour)
        stones = [{"b": 1, "w": -1, None: 0}[board.get(6 - c // 7, c % 7)] for c in range(49)]
        assert stones == game.board.tolist() and record.get_komi() == 6
        assert record.get_winner() == {1: "b", -1: "w", 0: None}[game.result]
    cli("convert g.csv -o again.sgf")
    assert Path("again.sgf").read_bytes() == Path("g.sgf").read_bytes()


@pytest.mark.slow
def test_gnu_go_sees_the_same_final_board(gnugo):
    _, game = next(sgf_games())
    asked = "loadsgf g.sgf\nlist_stones black\nlist_stones white\n"
    answers = subprocess.check_output([gnugo, "--mode", "gtp"], input=asked, text=True).split("=")
    for answer, stone in zip(answers[2:], (1, -1), strict=True):
        ours = {game.rules.move_name(cell) for cell in range(49) if game.board[cell] == stone}
        assert set(answer.split()) == ours


def test_player_names_stay_text_in_sgf():
    import pyarrow as pa
    import pyarrow.parquet as pq

    table, name = connectgen.generate("go", 1, board=5), "a]B[aa];\\"
    pq.write_table(table.set_column(8, "player_x", pa.array([name])), "g.parquet")
    cli("convert g.parquet -o g.sgf")
    assert sgf.Sgf_game.from_bytes(Path("g.sgf").read_bytes()).get_player_name("b") == name


def test_show_reads_and_prints_a_clipboard_string():
    lines = [line.rstrip() for line in cli(f"show '{CLIPBOARD}'").out.splitlines()]
    assert lines[2:6] == ["   0  1  2", "0 [O] .  X", "1  . *O* X", "2  .  X *O*"]
    assert lines[-4::3] == ["Ply 6 of 6. O wins.", CLIPBOARD] and not names()


def test_show_finds_a_game_in_any_format():
    cli("generate nineboard -p 1 -n 45000 -o g.parquet -o g.csv -o g.json -o d/ --part-size 7000")
    shown = {
        cli(f"show {name} --index 44321 --ply 4").out
        for name in ("g.parquet", "g.csv", "g.json", "d")
    }
    cell = make_rules("nineboard").cell_of(connectgen.read("d")["moves"][44321][3].as_py())
    assert len(shown) == 1 and "---+---" in (out := shown.pop())
    assert f"Last move: O {make_rules('nineboard').move_name(cell)}." in out
    assert "0 to 44999" in refusal("show d --index 45000")
    assert "--ply" in refusal("show g.csv --ply 99")


def test_replay_plays_by_itself_off_a_terminal():
    assert cli(f"show '{CLIPBOARD}' --replay").out.count("Ply ") == 7
