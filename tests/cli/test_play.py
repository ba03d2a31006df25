"""`play`, and the whole loop from a person's games to a model's."""

import json
import re
import signal
import subprocess
from pathlib import Path

import pytest
from helpers import cli, cli_json, on_a_terminal, refusal, start, wait_until

import connectgen

X_WINS = "1\n4\n2\n5\n3\n"


EVERY_CELL = "5\n1\n2\n3\n4\n6\n7\n8\n9\n"


@pytest.mark.slow
def test_the_whole_loop():
    cli("play tictactoe -p 3 --seed 1 --record me.csv", stdin=(EVERY_CELL + "y\n") * 12)
    assert cli_json("verify me.csv")["games"] >= 10
    cli("export me.csv --as features -o rows.csv")
    cli("train mlp rows.csv --epochs 20 -o me.npz")
    assert "Score:" in cli("play tictactoe -p mlp:path=me.npz --side o", stdin=EVERY_CELL).out
    cli("generate tictactoe --player-x mlp:path=me.npz --player-o 2 -n 50 -o g.csv -o g.json")
    assert {record[:2] for record in Path("g.csv").read_text().split(";")[:-1]} == {"20"}
    report = json.loads(Path("g.json").read_text())
    assert (report["skillXEngineAIML"], report["skillOEngineAIML"]) == (True, False)


def test_bad_moves_undo_resign_and_the_score():
    typed = "undo\nten\n9\n9\nundo\n" + X_WINS + "y\n5\nresign\nn\n"
    out = cli("play tictactoe -p human --record g.parquet", stdin=typed).out
    for words in (
        "no move of yours",
        "a cell from 1 to 9",
        "occupied",
        "X0303030X;0,1,256,257,512",
    ):
        assert words in out
    assert "X wins by resignation. Score: X 2, O 0, drawn 0." in out
    games = connectgen.read("g.parquet").to_pydict()
    assert (games["game_id"], games["end"], games["player_o"]) == (
        [0, 1],
        ["line", "resign"],
        ["human"] * 2,
    )


def test_undo_takes_back_the_computers_reply_too():
    cli("play connect4 --record g.json", stdin="1\nundo\n7\nresign\n")
    (moves,) = connectgen.read("g.json")["moves"].to_pylist()
    assert len(moves) == 2 and moves[0] == 0x0605


@pytest.mark.parametrize(
    ("game", "typed", "shown"),
    [
        ("nineboard", "51\n52\n5\n", "X to move in board 5"),
        ("go --board 5", "c3\npass\npass\n", "X wins by 17.5."),
        ("connect --board 12x5", "11, 4\n", "Last move: X 11,4."),
    ],
)
def test_each_game_in_its_own_notation(game, typed, shown):
    assert shown in cli(f"play {game} -p human", stdin=typed).out


def test_hints_can_be_hidden():
    shown, hidden = (
        cli(f"play tictactoe -p human {flag}", stdin="1\n5\n2\n").out for flag in ("", "--no-hints")
    )
    assert "3!" in shown and "!" not in hidden


def test_ctrl_c_leaves_quietly_with_the_record_whole():
    with start("play tictactoe -p human --record g.csv -q", stdin=subprocess.PIPE) as run:
        print(X_WINS + "y\n5", file=run.stdin, flush=True)
        wait_until(Path("g.csv").exists)
        run.send_signal(signal.SIGINT)
        assert run.wait(10) == 130 and run.stderr.read() == ""
    assert Path("g.csv").read_text() == "00:0,1,256,257,512;"
    assert "holds connect 3x3" in refusal("play go --record g.csv")


def test_play_has_arrow_keys_and_keeps_its_labels_to_the_end():
    with on_a_terminal("play", "tictactoe", "-p", "human") as answer:
        answer(b"", b"X to move: ")
        assert b"Not possible" not in answer(b"\x1b[A\x1b[D1\n", b"to move: ")
        last = answer(b"4\n2\n5\n3\n", b"Another").rpartition(b"to move: ")[2]
        assert not re.search(rb"0 +1 +2", last)

        answer(b"n\n", b"n")
