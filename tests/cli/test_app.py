"""The command line among shells and terminals."""

import json
import os
import pty
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from helpers import CLIPBOARD, COMMAND, cli, names, refusal, start

import connectgen


def test_quiet_is_silent():
    done = cli("generate tictactoe -n 100 -q --no-output")
    assert (done.out, done.err, names()) == ("", "", [])


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_a_progress_bar_and_colour(no_color):
    ours, theirs = pty.openpty()
    subprocess.run(["stty", "cols", "80", "rows", "24"], stdin=theirs, check=True)
    cli("generate tictactoe -p 1 -n 100 --seed 1 -o g.csv")
    env = os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}
    subprocess.run([*COMMAND, "stats", "g.csv"], stdout=theirs, stderr=theirs, env=env, check=True)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert " games/s" in shown
    assert ("\x1b[32m" in shown) != bool(no_color)


def test_names_print_as_text():
    out = cli("generate tictactoe -n 5 -o '[bold]:smile:\x1b[2J.csv'").out
    assert "[bold]:smile:\\x1b[2J.csv" in out


def test_help_does_not_import_the_heavy_libraries():
    line = [sys.executable, "-X", "importtime", *COMMAND[1:], "generate", "--help"]
    imports = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    assert "typer" in imports
    assert not re.search("numba|numpy|pyarrow", imports)


def test_the_version_is_the_packages():
    assert cli("--version").out == f"connectgen {connectgen.__version__}\n"


def test_one_game_is_not_games():
    lines = ("generate tictactoe -n 1 -o g.csv", "verify g.csv", "convert g.csv -o g.json")
    said = "".join(done.out + done.err for done in map(cli, lines))
    assert "1 game of" in said
    assert "1 game to" in said
    assert "The game is valid" in said


def test_a_closed_stdout_gets_one_line():
    assert "stdout is closed" in refusal(
        "generate -n 5 --no-output", 1, afresh=True, prepare=partial(os.close, 1)
    )


def test_a_loop_of_links_gets_one_line():
    for name in ("loop.csv", "loop"):
        Path(name).symlink_to(name)
    for line in (
        "generate -n 5 -o loop.csv",
        "generate -n 5 -o loop/",
        f"convert '{CLIPBOARD}' -o loop.csv",
    ):
        assert "loop" in refusal(line)


def test_ctrl_c_during_the_imports_is_quiet():
    Path("typer.py").write_text(
        "import os, signal, time\nos.kill(os.getpid(), signal.SIGINT)\ntime.sleep(9)"
    )
    run = start("generate --no-output")
    assert (run.communicate()[1], run.returncode) == ("", 130)


def test_a_repeated_option_keeps_its_last_value_and_names_the_other():
    done = cli("generate connect4 --seed=7 --seed 8 -n5 -n 5 -p 1 -p 2 --no-output --json")
    assert json.loads(done.out)["seed"] == 8
    assert "7 is dropped" in done.err
    assert done.err.count("dropped") == 1


@pytest.mark.parametrize("line", ["stats --card", "train qtable -o", "train mlp g.csv --hidden"])
def test_an_option_without_its_value_points_to_its_own_commands_help(line):
    assert f"See: connectgen {re.split(' -| g', line)[0]} --help" in refusal(line)


def test_every_board_has_the_games_own_axes():
    cli("generate connect4 -p 1 -n 99 --seed 1 -o g.parquet")
    for line in ("analyze connect4", "stats g.parquet", "show g.parquet"):
        shown = cli(line).out
        assert re.search("1 +2 +3 +4 +5 +6 +7", shown)
        assert "A0" not in shown
