"""A user's own game: how it is found, and the check that it must pass before its first use."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from helpers import cli, outside_game, refusal, thorough

import connectgen
from connectgen.games import checking
from connectgen.games.connect.spec import ConnectRules
from connectgen.games.othello.spec import OthelloRules
from connectgen.games.registry import make_rules

PLAY = "    @inlined\n    def play("
GRID = "GRID = np"
ENDING = "from connectgen.core.endings import new_ending\nMINE = new_ending('mine')\n"
REVERSED_SPEC = """
from dataclasses import dataclass
from connectgen.games.othello.spec import OthelloRules

@dataclass(frozen=True)
class Reversed(OthelloRules):
    game = "reversed"

PRESETS = {"reversed": Reversed(4, 4)}
"""
REVERSED_ENGINE = """
from connectgen.games.othello import engine, rules
from connectgen.jit.decorators import inlined

class Engine(engine.OthelloEngine):
    @inlined
    def play(self, pos, move):
        rules.play(self, pos, move)
        pos.result = -pos.result

def build(spec):
    return Engine(*engine.build(spec))
"""


@pytest.fixture
def add_game(monkeypatch):
    """Gives a function that shows this process a changed copy of the manual's game."""

    def add(name, file, old, new):
        folder = outside_game(file, old, new, name)["CONNECTGEN_GAMES_PATH"]
        monkeypatch.setenv("CONNECTGEN_GAMES_PATH", folder)

    return add


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def test_a_game_is_found_though_its_folder_is_named_after_the_first_call(add_game):
    connectgen.move_names("tictactoe")
    declared = "    rows: int = 3\n    prize: float = 0.0\n"
    declared += "    options = (Option('prize', float, 'Mine.', varies=True),)\n"
    add_game("late", "spec.py", "    rows: int = 3\n", declared)
    edit("games/late/spec.py", "import Rules", "import Option, Rules")
    assert connectgen.move_names("late", prize=2.0)[:2] == ["0,0", "1,0"]


def test_a_game_is_gone_once_its_folder_is_not_named(monkeypatch):
    monkeypatch.delenv("CONNECTGEN_GAMES_PATH")
    with pytest.raises(connectgen.UsageError, match="unknown game 'misere'"):
        make_rules("misere")


@pytest.mark.parametrize("name", ["hex", "misere"])
def test_a_loaded_game_is_never_taken_for_a_later_one_of_its_name(add_game, name):
    add_game(name, "rules.py", GRID, GRID)
    with pytest.raises(connectgen.UsageError, match=f"already has {name} from"):
        make_rules(name)


def code_of_mine(env):
    """The code that a new process gives the ending `mine`, if it imports that game first."""
    program = "from connectgen.games.misere.spec import MINE; print(MINE)"
    return int(subprocess.check_output([sys.executable, "-c", program], env=os.environ | env))


def test_the_code_of_an_ending_does_not_depend_on_which_games_exist():
    env = outside_game("spec.py", "PRESETS = ", f"{ENDING}PRESETS = ")
    alone = code_of_mine(env)
    outside_game("spec.py", "PRESETS = ", f"{ENDING.replace('mine', 'its')}PRESETS = ", "earlier")
    assert code_of_mine(env) == alone


@pytest.mark.parametrize(
    ("parent", "board", "method"),
    [
        (OthelloRules, (8, 8), "expertise"),
        (OthelloRules, (8, 8), "lead_solver"),
        (ConnectRules, (7, 6), "solver"),
    ],
)
def test_a_derived_game_inherits_no_search_with_the_old_rules_built_in(parent, board, method):
    @dataclass(frozen=True)
    class Derived(parent):
        game = "derived"
        gravity: bool = True

    assert getattr(Derived(*board), method)() is None


def test_a_built_in_game_is_not_checked(monkeypatch):
    monkeypatch.delattr(checking, "check_apart")
    assert checking.require_checked(make_rules("hex", board=3), tuple) is None


@pytest.mark.slow
def test_a_game_is_checked_once_and_again_when_its_code_changes(add_game):
    add_game("changing", "rules.py", GRID, GRID)
    # No earlier run of this test can have left a stamp for this code.
    Path("games/changing/notes.py").write_text(f"# {os.urandom(8).hex()}")
    line = "generate changing -p 1 -n 5"
    assert "Checking changing" in cli(f"{line} --no-output").err
    assert "Checking" not in cli(f"{line} --no-output").err
    edit("games/changing/spec.py", "    def build", "    max_plies = 3\n\n    def build")
    assert "not over after max_plies, 3" in refusal(f"{line} -o g.csv", 1)
    assert not list(Path().glob("*g.csv*"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("wide", "Misere(9, 9", "Misere(12, 9", "engine has 12 cells, but the spec's board has 9"),
        thorough("past", "log_move(pos, move)", "log_move(pos, move + 90)", "with its move"),
        thorough("doubled", "LINE, -stone", "LINE, 2 * stone", "result to 2, but it must be"),
        thorough(
            "overrun",
            PLAY,
            f"    @inlined\n    def key(self, pos):\n        return pos.board[99]\n\n{PLAY}",
            "key reads or writes out of bounds",
        ),
        (
            "crashing",
            GRID,
            f"import os, sys\nif 'check/process' in sys.argv[0]: os.kill(os.getpid(), 9)\n{GRID}",
            r"crashed the check \(exit status -9\)",
        ),
    ],
)
def test_a_faulty_engine_is_refused_in_python(add_game, name, old, new, cause):
    add_game(name, "rules.py", old, new)
    with pytest.raises(connectgen.RunError, match=cause):
        connectgen.Env(name, 1)


@pytest.mark.slow
def test_a_method_that_hangs_is_named(add_game, monkeypatch):
    monkeypatch.setattr(checking, "PATIENCE", 2.0)
    endless = "while pos.ply == 3:\n            pass\n        if pos.ply == 9"
    add_game("hanging", "rules.py", "if pos.ply == 9", endless)
    with pytest.raises(connectgen.RunError, match=r"play has not returned.*it: \d,\d \d,\d$"):
        connectgen.generate("hanging", 1, player=1)


@pytest.mark.slow
def test_an_error_in_a_games_python_is_named(add_game):
    failing = "    def cell_name(self, cell):\n        return ''[cell]\n\n    def build"
    add_game("nameless", "spec.py", "    def build", failing)
    assert "cell_name" in refusal("check nameless", 1)


@pytest.mark.slow
def test_an_ending_that_only_the_engine_declares_is_refused(add_game):
    add_game("unsaid", "rules.py", GRID, ENDING + GRID)
    edit("games/unsaid/rules.py", "= LINE, ", "= MINE, ")
    assert "call new_ending in spec.py" in refusal("generate unsaid -n 5 -o g.parquet", 1)


@pytest.mark.slow
@pytest.mark.thorough
def test_files_with_an_ending_from_the_spec_verify(add_game):
    add_game("said", "spec.py", "PRESETS = ", f"{ENDING}PRESETS = ")
    edit("games/said/rules.py", GRID, f"from connectgen.games.said.spec import MINE\n{GRID}")
    edit("games/said/rules.py", "= LINE, ", "= MINE, ")
    cli("generate said -p 1 -n 20 --seed 1 -o g.parquet")
    cli("verify g.parquet")


@pytest.mark.slow
def test_an_inherited_shortcut_that_plays_the_old_game_is_refused(monkeypatch):
    folder = Path("games/reversed")
    folder.mkdir(parents=True)
    (folder / "__init__.py").touch()
    (folder / "spec.py").write_text(REVERSED_SPEC)
    (folder / "engine.py").write_text(REVERSED_ENGINE)
    monkeypatch.setenv("CONNECTGEN_GAMES_PATH", str(folder.parent.absolute()))
    said = refusal("generate reversed -p 1 -n 5 --no-output", 1)
    assert "the shortcut for skill 1 plays another game" in said
