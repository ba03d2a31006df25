"""connectgen among other programs: the user's numba, numpy's scalars, shells and terminals."""

import os
import pty
import re
import select
import subprocess
import sys
import termios
import tomllib
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import pytest
from helpers import COMMAND, ROOT, cli, cli_json, refusal, start

import connectgen
from connectgen.players import gtp_engine

CLIPBOARD = "X0303035O;512,257,513,514,258,0"


def test_the_users_own_numba_code_is_untouched():
    class Entry(NamedTuple):
        key: int
        copy: int
        play: int

    connectgen.generate("tictactoe", 1)
    assert numba.njit(lambda entry: entry.key + entry.copy + entry.play)(Entry(1, 2, 3)) == 6


def test_every_library_that_is_imported_is_declared_and_numba_is_capped():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needs = [
        *project["dependencies"],
        *chain(
            *(v for k, v in project["optional-dependencies"].items() if k not in ("dev", "bench"))
        ),
    ]
    declared = {re.match(r"[\w-]+", need)[0].replace("-", "_") for need in needs} | {"sklearn"}
    source = "".join(path.read_text() for path in (ROOT / "connectgen").rglob("*.py"))
    imported = set(
        re.findall(r"^ *(?:from (\w+)[\w.]* import |import (\w+))", source, re.MULTILINE)
    )
    assert {a or b for a, b in imported} - {"connectgen", *sys.stdlib_module_names} <= declared
    assert all("<" in need for need in needs if need.startswith(("numba", "llvmlite")))
    assert any("win32" in need for need in needs)


def test_no_code_outside_a_games_folder_asks_which_game_it_has():
    asking = re.compile(r"\.game\s*(==|!=|in )|isinstance\([\w.]*rules|getattr\([\w.]*rules")
    files = [
        path for path in (ROOT / "connectgen").rglob("*.py") if path.parent.parent.name != "games"
    ]
    assert len(files) > 100 and not [path for path in files if asking.search(path.read_text())]


@pytest.mark.slow
def test_numpy_scalars_are_as_good_as_pythons():
    plain = {
        "games": 5,
        "connect": 4,
        "board": 5,
        "workers": 2,
        "seed": 3,
        "opening": 1,
        "player": 2,
        "gravity": True,
    }
    assert connectgen.generate(
        **{k: np.array(v)[()] for k, v in plain.items()}
    ) == connectgen.generate(**plain)
    assert len(connectgen.generate("go", 1, komi=np.float32(6.5), board=np.array([3, 4]))) == 1


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: connectgen.generate(games=0), "games must"),
        (lambda: connectgen.generate(workers=0), "workers must"),
        (lambda: connectgen.generate("go", when_full="draw"), "when_full does not"),
        (lambda: connectgen.positions(min_ply=5, max_ply=2), "max_ply 2 is below min_ply 5"),
        (lambda: connectgen.positions(extra=["ownership"]), "extra ownership"),
        (
            lambda: next(connectgen.positions(game="tictactoe", player=1, opening=9)),
            "lower opening",
        ),
    ],
)
def test_errors_from_the_api_name_its_arguments(call, named):
    with pytest.raises(connectgen.UsageError, match=named) as error:
        call()
    assert "--" not in str(error.value)


def test_a_closed_stdout_and_a_loop_of_links_get_one_line():
    assert "stdout is closed" in refusal(
        "generate -n 5 --no-output", 1, afresh=True, prepare=partial(os.close, 1)
    )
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


@pytest.mark.slow
def test_workers_are_forked_before_any_thread_starts():
    line = "generate -p 3 -n 300k --part-size 60k -j 2 -o d/ --force -q"
    cli(line)
    script = "import sabotage, connectgen.cli\n"
    script += "sabotage.note_threads_at_forks('forks'); connectgen.cli.main()"
    subprocess.run([sys.executable, "-c", script, *line.split()], check=True)
    assert Path("forks").read_text() == "1 False\n" * 2


def test_wildcards_are_expanded_where_the_shell_does_not():
    for name in "ab":
        cli(f"generate tictactoe -n 3 -o {name}.csv")
    assert cli_json("stats *.csv")["games"] == 6
    assert "input" in refusal("convert *.csv -o a.csv --force")


def test_on_windows_backslashes_belong_to_the_path(monkeypatch):
    monkeypatch.setattr(gtp_engine.sys, "platform", "win32")
    words = gtp_engine.split_command(r'"C:\Program Files\go.exe" -m C:\nets\b6.gz')
    assert words == [r"C:\Program Files\go.exe", "-m", r"C:\nets\b6.gz"]


def test_the_manuals_line_loads_json_lines_into_datasets(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    (line,) = re.findall(
        r'`(datasets\.load_dataset\("json".*?)`', (ROOT / "docs/formats.md").read_text()
    )
    cli("generate tictactoe -n 7 -o games.jsonl")
    assert len(eval(line, {"datasets": import_module("datasets")})["train"]) == 7


@contextmanager
def on_a_terminal(*arguments):
    """Gives the function that types keys, and reads the screen up to some words."""
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm"}
    run = subprocess.Popen([*COMMAND, *arguments], stdin=theirs, stdout=theirs, env=env)

    def answer(keys, until):
        os.write(ours, keys)
        shown = b""
        while not re.search(until, shown, re.DOTALL):
            assert select.select([ours], [], [], 60)[0], shown
            shown += os.read(ours, 1 << 16)
        return shown

    try:
        yield answer
        assert run.wait(20) == 0 and termios.tcgetattr(theirs)[3] & termios.ICANON
    finally:
        run.kill()
        os.close(ours), os.close(theirs)


def test_replay_hears_every_key():
    with on_a_terminal("show", CLIPBOARD, "--replay") as answer:
        answer(b"", b"Ply 0 of 6.*q: quit")
        for keys, ply in ((b"nn\x1b[C", 3), (b"\x1b[F", 6), (b"p", 5), (b"\x1b[H", 0)):
            assert b"Ply %d of 6" % ply in answer(keys, b"q: quit")
        answer(b"q", CLIPBOARD.encode())
    with on_a_terminal("show", CLIPBOARD, "--delay", "30") as answer:
        answer(b"", b"q: quit")
        assert b"Ply 1" not in answer(b"q", CLIPBOARD.encode())


def test_play_has_arrow_keys_and_keeps_its_labels_to_the_end():
    with on_a_terminal("play", "tictactoe", "-p", "human") as answer:
        answer(b"", b"X to move: ")
        assert b"Not possible" not in answer(b"\x1b[A\x1b[D1\n", b"to move: ")
        last = answer(b"4\n2\n5\n3\n", b"Another").rpartition(b"to move: ")[2]
        assert not re.search(rb"0 +1 +2", last)

        answer(b"n\n", b"n")
