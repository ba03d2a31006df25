"""`play`, and the whole loop from a person's games to a model's."""

import json
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import VARIANTS, cli, cli_json, on_a_terminal, refusal, slow, start, wait_until

import connectgen
from connectgen.games.registry import make_rules
from connectgen.jobs.play import HUMAN, Series
from connectgen.players.spec import SHIPPED_TABLE, parse_player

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
    assert len(moves) == 2
    assert moves[0] == 0x0605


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


def test_a_person_who_closes_a_box_moves_again():
    out = cli("play boxes -p human", stdin="1,0\n0,1\n2,1\n1,2\n3,0\n").out
    assert "".join(re.findall("([XO]) to move:", out)) == "XOXOOX"
    assert "Last move: O 1,2 3,0." in out


def test_undo_goes_back_to_the_persons_last_ply_however_long_the_reply():
    replies = set()
    for seed in range(5):
        with Series(VARIANTS["boxes"], [HUMAN, parse_player(1)], seed, None) as series:
            series.begin()
            while not series.game.end:
                before = series.game.moves
                move_and_let_reply(series)
                replies.add(len(series.game.moves) - len(before) - 1)
                series.undo()
                assert series.game.moves == before
                move_and_let_reply(series)
    assert {0, 1, 2} <= replies


@pytest.mark.slow
@pytest.mark.thorough
@pytest.mark.parametrize("game", ["connect6", "pente"])
def test_undo_restores_the_board_after_two_stones_or_a_capture(game):
    with Series(make_rules(game), [HUMAN, parse_player(5)], 1, None) as series:
        series.begin()
        while not series.game.end:
            before = series.game.board.tolist()
            move_and_let_reply(series)
            series.undo()
            assert (series.game.board.tolist(), series.game.side) == (before, 0)
            move_and_let_reply(series)


def move_and_let_reply(series):
    series.game.play_text(series.game.legal_names[0])
    while not (series.game.end or series.human_to_move):
        series.let_computer_move()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("typed", "moves"),
    [
        ("a2a3 b5-b4", "a2a3 b5b4"),
        ("a2 a3 b5 b5b4", "a2a3 b5b4"),
        ("a2a5 b2b3", "b2b3"),
        ("a2 undo b2b3", "b2b3"),
        ("a2a3 b5 b4 undo c5c4", "a2a3 c5c4"),
    ],
)
def test_a_piece_and_its_target_are_typed_and_taken_back_as_one_move(typed, moves):
    stdin = "\n".join([*typed.split(), "resign", "n"])
    cli("play breakthrough --board 6 -p human --no-hints --record g.parquet", stdin=stdin)
    assert f"Moves: {moves}\n" in cli("show g.parquet").out


def test_hints_can_be_hidden():
    shown, hidden = (
        cli(f"play tictactoe -p human {flag}", stdin="1\n5\n2\n").out for flag in ("", "--no-hints")
    )
    assert "3!" in shown
    assert "!" not in hidden


def test_ctrl_c_leaves_quietly_with_the_record_whole():
    with start("play tictactoe -p human --record g.csv -q", stdin=subprocess.PIPE) as run:
        print(X_WINS + "y\n5", file=run.stdin, flush=True)
        wait_until(Path("g.csv").exists)
        run.send_signal(signal.SIGINT)
        assert run.wait(10) == 130
        assert run.stderr.read() == ""
    assert Path("g.csv").read_text() == "00:0,1,256,257,512;"
    assert "holds connect 3x3" in refusal("play go --record g.csv")


def test_play_has_arrow_keys_and_keeps_its_labels_to_the_end():
    with on_a_terminal("play", "tictactoe", "-p", "human") as answer:
        answer(b"", b"X to move: ")
        assert b"Not possible" not in answer(b"\x1b[A\x1b[D1\n", b"to move: ")
        last = answer(b"4\n2\n5\n3\n", b"Another").rpartition(b"to move: ")[2]
        assert not re.search(rb"0 +1 +2", last)

        answer(b"n\n", b"n")


def click(shown, text, right=0):
    """Press and release where the last screen that was drawn has this text."""
    screen = re.sub(r"\x1b\[[\d;]*m", "", shown.decode().rpartition("\x1b[H\x1b[J")[2])
    row, line = next(each for each in enumerate(screen.split("\r\n"), 1) if text in each[1])
    place = f"\x1b[<0;{line.index(text) + 1 + right};{row}"
    return f"{place}M{place}m".encode()


@pytest.mark.parametrize(
    ("game", "text", "right", "move"),
    [
        ("tictactoe", " 6", 1, "6"),
        ("connect4", " .  .  .", 7, "3"),  # the top of a column
        slow("hex --board 5", "4 ", 8, "b4"),
        slow("nineboard", "58", 0, "58"),
    ],
)
def test_a_click_moves_and_ctrl_c_hands_the_terminal_back(game, text, right, move):
    with on_a_terminal("play", *game.split(), "-p", "human", "--no-hints", status=130) as answer:
        shown = answer(b"", b"X to move: ")
        assert b"\x1b[?1000h" in shown
        after = answer(b"\x1b[<0;70;2M" + click(shown, text, right), b"O to move")
        assert f"Last move: X {move}.".encode() in after
        assert b"Not possible" not in after
        assert b"\x1b[?1000l" in answer(b"\x03", rb"\?1049l")


def test_a_finished_game_outlasts_the_screen():
    with on_a_terminal("play", "tictactoe", "-p", "human") as answer:
        answer(b"", b"X to move: ")
        answer(b"9\x7f" + X_WINS.encode(), b"Another")
        assert b"X0303030X;0,1,256,257,512" in answer(b"\x04", rb"\?1049l.*512")


def test_two_programs_play_by_themselves():
    out = cli("play tictactoe --player-x qtable --player-o 5 --record g.csv").out
    assert out.count("Last move") == 9
    assert "A draw." in out
    assert "\x1b" not in out
    assert cli_json("verify g.csv")["games"] == 1


def test_a_person_cannot_be_given_a_delay():
    assert "no human" in refusal("play tictactoe --delay 1")


def test_another_game_needs_a_table_of_its_own():
    assert "qtable:path=FILE" in refusal("play connect4 -p qtable")


def test_the_shipped_table_is_the_one_that_train_makes():
    cli("train qtable --seed 1 -o q.npz")
    assert (np.load("q.npz")["tables"] == np.load(SHIPPED_TABLE)["tables"]).all()
