"""The whole public API at once: its signatures, docstrings, examples and refusals."""

import doctest
import inspect
import re
from pathlib import Path

import pytest
import typer

import connectgen
from connectgen.api.types import SweepOptions
from connectgen.cli.app import program
from connectgen.core.environment import GAMES_PATH
from connectgen.games.registry import OPTIONS
from connectgen.players.spec import PLAYERS

PUBLIC = [getattr(connectgen, name) for name in connectgen.__all__]
CALLABLES = {
    each.__name__: each
    for each in PUBLIC
    if inspect.isfunction(each)
    or (inspect.isclass(each) and not issubclass(each, Exception | dict))
}

# For each function, its command, and those of its options that only the command has.
WRITES_GAMES = {"output", "no_output", "format", "force", "resume", "part_size", "shard", "cluster"}
COMMANDS = {
    "generate": ("generate", {"json", *WRITES_GAMES}),
    "match": ("match", {"json", "format"}),
    "write": ("convert", set()),
    "stats": ("stats", {"json"}),
    "verify": ("verify", {"json"}),
    "review": ("review", {"json"}),
    "export": ("export", set()),
    "sweep": ("sweep", {"json"}),
    "train_net": ("train net", set()),
}
# The options that Python calls otherwise, mostly because their names are its keywords.
RENAMED = {"as": "kind", "with": "extra", "from": "recorded", "inputs": "games"}

LINES = ["1 4 2 5 3"]
# A right call of each, but for the argument that a test spoils.
CALLS = {
    "Board": {"game": "tictactoe"},
    "Env": {"game": "tictactoe"},
    "Net": {"evaluate": print},
    "TextEnv": {"game": "tictactoe"},
    "analyze": {"lines": "1", "game": "tictactoe"},
    "draw": {"game": "tictactoe"},
    "export": {"games": LINES, "path": "rows.npz", "game": "tictactoe"},
    "generate": {"game": "tictactoe", "games": 1},
    "generate_batches": {"game": "tictactoe", "games": 1},
    "lines": {"games": LINES, "game": "tictactoe"},
    "match": {"game": "tictactoe", "players": [1, 5]},
    "move_names": {"game": "tictactoe"},
    "positions": {"game": "tictactoe"},
    "prompt": {"lines": "1", "game": "tictactoe"},
    "read": {"path": LINES, "game": "tictactoe"},
    "read_batches": {"path": LINES, "game": "tictactoe"},
    "replay": {"tokens": [[0]], "game": "tictactoe"},
    "review": {"games": LINES, "game": "tictactoe", "player": 5},
    "stats": {"games": LINES, "game": "tictactoe"},
    "sweep": {"game": "connect", "games": 1},
    "tokens": {"game": "tictactoe"},
    "train_net": {"game": "tictactoe", "path": "net.onnx"},
    "verify": {"games": LINES, "game": "tictactoe"},
    "write": {"games": LINES, "path": "games.csv", "game": "tictactoe"},
    "answer": {"completions": ["1"], "legal": [["1"]]},
    "reward": {"completions": ["1"], "legal": [["1"]], "best": [["1"]]},
    "graded_reward": {"completions": ["1"], "legal": [["1"]], "values": [[0]]},
    "grade": {"completions": ["1"], "legal": [["1"]], "best": [["1"]]},
}


def parameters_of(name):
    return inspect.signature(CALLABLES[name]).parameters


def named_parameters(name):
    return [each.name for each in parameters_of(name).values() if each.kind != each.VAR_KEYWORD]


def options_of(line):
    """Return the names of a command's arguments and options, apart from the games' own."""
    command = typer.main.get_command(program())
    for word in line.split():
        command = command.commands[word]
    found = set()
    for parameter in command.params:
        flags = [flag for flag in parameter.opts if flag.startswith("--")]
        name = flags[0][2:].replace("-", "_") if flags else parameter.name
        if not parameter.hidden:
            found.add(RENAMED.get(name, name))
    return found - OPTIONS.keys() - {"quiet", "debug"}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_function_takes_its_commands_options(name):
    command, only_there = COMMANDS[name]
    its_names = {"path": "output", "players": "player"}
    taken = {its_names.get(each, each) for each in named_parameters(name)}
    assert taken - {"progress"} == options_of(command) - only_there


@pytest.mark.parametrize("name", COMMANDS)
def test_a_function_that_runs_a_job_can_show_progress(name):
    assert parameters_of(name)["progress"].default is False


def test_the_typed_options_are_those_of_the_built_in_games(monkeypatch):
    monkeypatch.delenv(GAMES_PATH)
    assert connectgen.GameOptions.__annotations__.keys() == OPTIONS.keys()


def test_a_sweep_takes_the_same_options():
    assert SweepOptions.__annotations__.keys() == connectgen.GameOptions.__annotations__.keys()


def test_every_typed_option_is_explained():
    explained = re.findall(r"^    (\w+): ", inspect.getdoc(connectgen.GameOptions), re.MULTILINE)
    assert explained == list(connectgen.GameOptions.__annotations__)


def test_a_net_takes_the_keys_of_its_player_with_their_defaults():
    keys = {key: each.default for key, each in PLAYERS["net"].keys.items()}
    defaults = {name: each.default for name, each in parameters_of("Net").items()}
    assert defaults.items() >= {key: keys[key] for key in keys.keys() - {"fn", "path"}}.items()


@pytest.mark.parametrize("name", CALLABLES)
def test_the_docstring_explains_each_parameter(name):
    arguments = inspect.getdoc(CALLABLES[name]).partition("Args:\n")[2].partition("\n\n")[0]
    explained = re.findall(r"^    \**(\w+): ", arguments, re.MULTILINE)
    assert sorted(explained) == sorted(parameters_of(name))


@pytest.mark.parametrize("name", CALLABLES)
def test_the_docstring_gives_an_example(name):
    assert "Example:\n    >>> " in inspect.getdoc(CALLABLES[name])


@pytest.mark.slow
@pytest.mark.parametrize("name", [*CALLABLES, "GameOptions"])
def test_the_examples_print_what_they_say(name):
    if name == "train_net":
        pytest.importorskip("torch")
    examples = doctest.DocTestFinder().find(
        getattr(connectgen, name), globs={"connectgen": connectgen}
    )
    runner = doctest.DocTestRunner()
    for example in examples:
        runner.run(example)
    assert runner.failures == 0 < runner.tries


@pytest.mark.parametrize("name", CALLABLES)
@pytest.mark.parametrize("wrong", [object(), [object()]], ids=["object", "list"])
def test_an_argument_of_the_wrong_type_is_refused_and_writes_nothing(name, wrong):
    spoiled = named_parameters(name)
    if "options" in parameters_of(name):
        spoiled += connectgen.GameOptions.__annotations__
    outcomes = {}
    for parameter in spoiled:
        try:
            result = CALLABLES[name](**CALLS[name] | {parameter: wrong})
            if name == "read_batches":  # which opens nothing until then
                next(result)
            outcomes[parameter] = "accepted"
        except connectgen.UsageError:
            pass
        except Exception as error:
            outcomes[parameter] = repr(error)
    assert outcomes == {}
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    "name", [name for name in CALLABLES if "ignored" not in parameters_of(name)]
)
def test_a_mistyped_parameter_gets_a_suggestion(name):
    meant = max(named_parameters(name), key=len)
    with pytest.raises(connectgen.UsageError, match=f"did you mean '{meant}'"):
        CALLABLES[name](**CALLS[name], **{meant + meant[-1]: None})


def test_a_mistyped_name_of_the_package_gets_a_suggestion():
    with pytest.raises(AttributeError, match="did you mean 'generate'"):
        _ = connectgen.genrate
