"""The README, the examples and the help, as a newcomer would use them."""

import doctest
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numba
import numpy as np
import pytest
import typer
from helpers import ROOT, cli, cli_json, load_rows

from connectgen.cli.app import program
from connectgen.cli.help import TYPER_ERROR
from connectgen.games.interface import new_position, position_layout

README = (ROOT / "README.md").read_text()


PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


EXAMPLES = ROOT / "examples"
OWN_GAME = ROOT / "docs/own-game.md"
PRINTING_PAGES = ["recipes", "positions", "language-models", "board", "environments"]
RUN_BY_OTHER_TESTS = ["README", "tutorial", "own-game", *PRINTING_PAGES]
CONSOLE_PAGES = [
    "commands",
    "formats",
    "large-runs",
    "engines",
    "positions",
    "records",
    "training-data",
    "language-models",
]
# What depends on the machine or on libraries: a speed, a player's time for a move, a file's size.
VARYING = re.compile(r"(?m)^Speed .*|(?<=\d) +\d+\.\d+(?=(?: +[-\d]+)+$)|[\d.]+ [kM]B")


def python(*arguments, **env):
    line = [sys.executable, *map(str, arguments)]
    return subprocess.check_output(line, text=True, env=os.environ | env)


def snippets_in(page):
    return re.findall(r"```py(?:thon)?\n(.*?)```", page.read_text(), re.DOTALL)


def every_command(command):
    yield command
    for each in getattr(command, "commands", {}).values():
        yield from every_command(each)


@pytest.mark.slow
def test_the_readmes_examples_run_at_a_small_size():
    lines = re.findall(r"(?:&& \.venv/bin/|^)connectgen ([^#\n]*)", README, re.MULTILINE)
    assert len(lines) > 5
    for line in lines:
        cli(re.sub(r"-n \S+", "-n 10" if "master" in line else "-n 300", line))
    (code,) = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    python("-c", code)


@pytest.mark.slow
def test_the_tutorial_runs_at_a_small_size():
    pytest.importorskip("torch")
    text = (ROOT / "docs" / "tutorial.md").read_text()
    lines = re.findall(r"^\$ (.*)", text, re.MULTILINE)
    assert len(lines) > 5
    for line in lines:
        line = re.sub(r"--minutes \S+", "--minutes 0.05", re.sub(r"-n \S+", "-n 50", line))
        cli(line.removeprefix("connectgen "))
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        python("-c", code)


@pytest.mark.slow
@pytest.mark.parametrize("page", PRINTING_PAGES)
def test_a_pages_code_runs_and_prints_what_it_says(page):
    blocks = re.findall(r"```(python|bash)\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.S)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    assert blocks
    for language, code in blocks:
        line = [sys.executable if language == "python" else "sh", "-c", code]
        line[1:1] = ["-e"] * (language == "bash")
        said = subprocess.check_output(line, text=True, env=os.environ | {"PATH": path})
        assert all(claim in said for claim in re.findall(r"print.*  # (.*)", code))


def steady_lines(text):
    lines = "\n".join(line.rstrip() for line in text.splitlines())
    return VARYING.sub("", lines).splitlines()


@pytest.mark.slow
@pytest.mark.thorough
@pytest.mark.parametrize("page", CONSOLE_PAGES)
def test_a_pages_commands_print_what_it_shows(page):
    text = (ROOT / f"docs/{page}.md").read_text()
    shutil.copy(EXAMPLES / "connect4_bot.py", ".")
    blocks = "".join(re.findall(r"```console\n(.*?)```", text, re.DOTALL))
    steps = [step.split("\n", 1) for step in re.split(r"(?m)^\$ ", blocks.replace("\\\n", ""))[1:]]
    variables = [line for line, _ in steps if re.match(r"\w+=", line)]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    assert steps
    for line, shown in steps:
        said = subprocess.check_output(
            ["sh", "-c", "\n".join([*variables, line])],
            stderr=subprocess.STDOUT,
            text=True,
            env=os.environ | {"PATH": path},
        )
        assert set(steady_lines(shown)) - {"..."} <= set(steady_lines(said)), line
    for session in re.findall(r"```pycon\n(.*?)```", text, re.DOTALL):
        examples = doctest.DocTestParser().get_doctest(session, {}, page, None, 0)
        assert not doctest.DocTestRunner().run(examples).failed


def test_the_manuals_prompt_is_the_real_one():
    Path("g.txt").write_text("44531")
    cli("export g.txt --game connect4 --as text --label 5 --min-ply 4 -o t.jsonl")
    prompt = json.loads(Path("t.jsonl").read_text())["prompt"]
    assert f"```text\n{prompt}```" in (ROOT / "docs/language-models.md").read_text()


def test_help_sets_out_every_command_under_a_need():
    shown = re.findall(r"^  (\w+) ", cli("--help").out.partition("Make games:")[2], re.MULTILINE)
    assert sorted(shown) == sorted(
        path.stem for path in (ROOT / "connectgen/cli/commands").glob("[a-z]*.py")
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page.stem not in RUN_BY_OTHER_TESTS and snippets_in(page)],
    ids=lambda page: page.name,
)
def test_the_code_on_every_other_page_runs_at_a_small_size(page):
    code = "\n".join(snippets_in(page)).replace("100_000", "100")
    python("-c", re.sub(r"(?m)^( +)\.\.\.$", r"\1break", code))  # some loops are endless


def test_the_manuals_games_are_the_examples_that_the_tests_play():
    files = [path.read_text() for path in (EXAMPLES / "games").glob("*/[a-z]*.py")]
    assert sorted(snippets_in(OWN_GAME)[:-1]) == sorted(files)


@pytest.mark.slow
def test_the_commands_on_the_manuals_games_run():
    lines = re.findall(r"^connectgen (.*)", OWN_GAME.read_text(), re.MULTILINE)
    assert len(lines) > 5
    for line in lines:
        cli(line, stdin="1,1\n")


@pytest.mark.slow
def test_the_first_player_wins_the_manuals_dots_and_boxes():
    assert cli_json("analyze boxes -p perfect")["value"] == 1


def test_the_manuals_scratch_space_works():
    snippet = snippets_in(OWN_GAME)[-1]
    names = {"__name__": __name__}
    exec(snippet, names)
    pos = new_position(position_layout(cells=9, plies=9), ply=4, moves=[8, 0, 8, 3])
    count_cells_played = names["count_cells_played"]
    assert numba.njit(lambda pos: count_cells_played(pos))(pos) == 3


def every_help():
    return [command.help for command in every_command(typer.main.get_command(program()))]


def parse(top, line):
    """Parse a command line without running it."""
    command = top
    words = shlex.split(line.partition("|")[0], comments=True)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    command.make_context("connectgen", words)


def test_every_help_has_an_example():
    helps = every_help()
    assert len(helps) == 19
    assert [text for text in helps if not re.search(r"Examples?:\n +connectgen ", text)] == []


def test_every_documented_command_parses():
    blocks = [block for page in PAGES for block in page.read_text().split("```")[1::2]]
    text = "\n".join([*every_help(), *blocks]).replace("\\\n", "")
    lines = re.findall(r"^ *(?:\$ )?connectgen ([a-z]+ .*)", text, re.MULTILINE)
    assert len(lines) > 50
    top = typer.main.get_command(program())
    for line in lines:
        parse(top, line)


@pytest.mark.parametrize("line", ["generate --plyer 3", "generate hex go", "train net --minutes x"])
def test_a_wrong_command_would_not_parse(line):
    with pytest.raises(TYPER_ERROR):
        parse(typer.main.get_command(program()), line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
    assert page.name == "README.md" or f"docs/{page.name}" in README


def test_the_duckdb_example():
    assert "25 rows" in python(EXAMPLES / "statistics_in_duckdb.py")


@pytest.mark.slow
def test_the_loading_example(tmp_path):
    cli("generate nineboard -n 50 -o games/")
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub")}
    assert "num_rows: 50" in python(
        EXAMPLES / "load_with_pandas_and_datasets.py", "games", **offline
    )


@pytest.mark.slow
def test_the_othello_gpt_example():
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    line = ["sh", EXAMPLES / "othello_gpt.sh", "1000"]
    said = subprocess.check_output(line, env=os.environ | {"PATH": path}, text=True)
    assert 20 < float(re.search(r"Legal predictions: ([\d.]+)%", said)[1]) < 60
    parts = [load_rows(f"othello.{part}.npz")["tokens"] for part in ("train", "valid", "test")]
    assert np.concatenate(parts).shape == (1000, 60) and len(parts[0]) > 850


def test_the_policy_example():
    line = "match connect4 -p python:fn=simple_policy.central -p 1 -n 1000 --seed 1"
    assert cli_json(line, cwd=EXAMPLES)["pairs"][0]["wins"] > 600


@pytest.mark.slow
@pytest.mark.thorough
def test_the_uci_example_finds_the_published_counts():
    out = subprocess.check_output(
        [sys.executable, ROOT / "examples/uci_connect4.py", "uci.csv"], text=True
    )
    counts = Counter(line.rpartition(",")[2] for line in Path("uci.csv").read_text().split())
    assert counts == {"win": 44_473, "loss": 16_635, "draw": 6_449} and "67,557" in out


@pytest.mark.slow
@pytest.mark.thorough
def test_the_alphazero_example():
    pytest.importorskip("torch")
    assert "against skill 5" in python(EXAMPLES / "alphazero.py", "connect4", "--minutes", 0.05)
    assert cli_json("match connect4 -p net:path=net.onnx -p 1 --seed 1")["pairs"][0]["score"] > 0.85
