"""`show`."""

from pathlib import Path

import pytest
from helpers import CLIPBOARD, cli, names, on_a_terminal, refusal

import connectgen
from connectgen.games.registry import make_rules


def test_show_reads_and_prints_a_clipboard_string():
    lines = [line.rstrip() for line in cli(f"show '{CLIPBOARD}'").out.splitlines()]
    assert lines[2:6] == ["   0  1  2", "0 [O] .  X", "1  . *O* X", "2  .  X *O*"]
    assert lines[-4::3] == ["Ply 6 of 6. O wins.", CLIPBOARD]
    assert not names()


def test_show_finds_a_game_in_any_format():
    cli("generate nineboard -p 1 -n 45000 -o g.parquet -o g.csv -o g.json -o d/ --part-size 7000")
    shown = {
        cli(f"show {name} --index 44321 --ply 4").out
        for name in ("g.parquet", "g.csv", "g.json", "d")
    }
    cell = make_rules("nineboard").cell_of(connectgen.read("d")["moves"][44321][3].as_py())
    assert len(shown) == 1
    out = shown.pop()
    assert "---+---" in out
    assert f"Last move: O {make_rules('nineboard').move_name(cell)}." in out
    assert "0 to 44999" in refusal("show d --index 45000")
    assert "--ply" in refusal("show g.csv --ply 99")


def test_replay_plays_by_itself_off_a_terminal():
    assert cli(f"show '{CLIPBOARD}' --replay").out.count("Ply ") == 7


def test_replay_hears_every_key():
    with on_a_terminal("show", CLIPBOARD, "--replay") as answer:
        answer(b"", b"Ply 0 of 6.*q: quit")
        for keys, ply in ((b"nn\x1b[C", 3), (b"\x1b[F", 6), (b"p", 5), (b"\x1b[H", 0)):
            assert b"Ply %d of 6" % ply in answer(keys, b"q: quit")
        answer(b"q", CLIPBOARD.encode())
    with on_a_terminal("show", CLIPBOARD, "--delay", "30") as answer:
        answer(b"", b"q: quit")
        assert b"Ply 1" not in answer(b"q", CLIPBOARD.encode())


def test_show_lists_the_moves_and_says_what_its_last_line_is():
    *_, moves, label, string = cli("show 'X0303035O;512,257,513,514,258,0'").out.splitlines()
    assert moves == "Moves: 3 5 6 9 8 1"
    assert "clipboard" in label
    assert string.startswith("X03")


@pytest.mark.parametrize("game", ["connect4", "tictactoe --exact", "tictactoe --misere"])
def test_show_prints_no_clipboard_string_that_would_read_as_another_game(game):
    Path("game.txt").write_text("4 3 4 3 4 3 4" if game == "connect4" else "1 4 2 5 3")
    shown = cli(f"show game.txt --game {game}").out
    assert "wins" in shown
    assert "clipboard" not in shown
