"""The options that several commands share, and short ways to declare one.

An option is a parameter whose type is `Annotated[T, option(...)]`, and typer makes the flag from
the parameter's name unless one is given. A type with `From(function)` stands for a whole group: the
command takes that function's options, and gets its result (see command.py).
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any

import typer

from connectgen.cli.command import GAMES_OWN, From, Values, with_signature
from connectgen.core.errors import UsageError
from connectgen.core.numbers import optional_number
from connectgen.games.registry import DEFAULT_GAME, OPTIONS, PRESETS, make_rules
from connectgen.games.spec import Rules
from connectgen.parallel.limits import worker_count
from connectgen.players.spec import PLAYERS

option = typer.Option
Repeated = list[str] | None  # the values of an option that may be given several times, or never
Count = str | None  # a number that arrives as text, so that `1M` works


def value(metavar: str, help: str) -> Any:
    """Declare an option that takes a value, which `--help` calls `metavar`."""
    return option(help=help, metavar=metavar)


def number(help: str) -> Any:
    """Declare an option that takes a number."""
    return value("N", help)


def flag(name: str, help: str) -> Any:
    """Declare a switch, which takes no value."""
    return option(name, help=help)


def completing(words: Iterable[str]) -> Callable[[str], list[str]]:
    """Return the function with which a shell completes one of these words."""
    return lambda incomplete: [word for word in words if word.startswith(incomplete)]


def player_option(*names: str, help: str) -> Any:
    """Declare an option that takes a player."""
    return option(*names, help=help, metavar="SPEC", autocompletion=completing(PLAYERS))


def games_option(help: str) -> Any:
    """Declare `-n`, the number of games."""
    return option("-n", "--games", help=help, metavar="N")


PLAYER_FLAGS = ("-p", "--player", "--skill")
GAMES = ", ".join(PRESETS)
GAME = typer.Argument(metavar="GAME", help=f"{GAMES}.", autocompletion=completing(PRESETS))


def gathered(annotations: Values) -> From:
    """Make a group of options that are declared as data. A command gets them as a dict, by name."""
    parameters = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in annotations.items()
    ]
    return From(with_signature(lambda **given: given, parameters))


# The options of all the games, such as --board and --komi.
_OF_GAMES = {
    name: Annotated[kind | None, option(help=text, metavar=metavar), GAMES_OWN]
    for name, kind, text, metavar, *_ in OPTIONS.values()
}
GameOptions = Annotated[Values, gathered(_OF_GAMES)]
# The same, with every value as text, so that it may be a list or a range.
_LISTED = {
    name: Annotated[str | None, option(help=text, metavar=metavar), GAMES_OWN]
    for name, kind, text, metavar, *_ in OPTIONS.values()
    if kind is not bool
}
ListedGameOptions = Annotated[Values, gathered(_OF_GAMES | _LISTED)]


def _played_rules(options: GameOptions, game: Annotated[str, GAME] = DEFAULT_GAME) -> Rules:
    """Return the rules that GAME and its options name, for a command that plays."""
    return make_rules(game, **options)


def _stated(
    *,
    game: Annotated[
        str | None,
        option(
            help=f"The rules, for inputs with no manifest: {GAMES}.",
            metavar="NAME",
            autocompletion=completing(PRESETS),
        ),
    ] = None,
    options: GameOptions,
    skip_invalid: Annotated[
        bool, flag("--skip-invalid", "Leave out invalid games, and count them.")
    ] = False,
    encoding: Annotated[
        str | None, value("CHARSET", "Of records that do not name theirs (utf-8).")
    ] = None,
) -> Any:
    """Return a `Stated`: what the user says of the inputs, for a command that reads games."""
    from connectgen.datasets.reading.stated import Stated

    return Stated(game, options, skip_invalid=skip_invalid, charset=encoding)


PlayedRules = Annotated[Rules, From(_played_rules)]
StatedRules = Annotated[Any, From(_stated)]  # a `Stated`, whose module is slow to import


_BOTH_SIDES = f"Both sides (5), as NAME:KEY=VALUE: {', '.join(PLAYERS)}. Repeat it to mix."
_OF_PLAYERS = {
    "player": Annotated[Repeated, player_option(*PLAYER_FLAGS, help=_BOTH_SIDES)],
    "player_x": Annotated[Repeated, player_option(help="X alone, who moves first.")],
    "player_o": Annotated[Repeated, player_option(help="O alone.")],
}
Players = Annotated[Values, gathered(_OF_PLAYERS)]  # as `make_settings` takes them


def _workers(
    workers: Annotated[
        int | None, option("-j", "--workers", help="Default: the usable CPUs.", metavar="N")
    ] = None,
) -> int:
    """Return the number of workers to use."""
    return worker_count(workers)


Workers = Annotated[int, From(_workers)]
Inputs = Annotated[
    list[str], typer.Argument(metavar="INPUT...", help="Files, folders, archives, or - for stdin.")
]
Opening = Annotated[
    int | None, number("Play the first N plies at random. Default: enough to vary the games.")
]
OpeningsFile = Annotated[
    str | None,
    value("FILE", "Openings to take in turn: one a line, or a dataset with --opening N."),
]
Balance = Annotated[
    bool | None,
    option(help="Draw openings until they are level. Default: in default ones of strong players."),
]
KeepTargets = Annotated[bool, flag("--targets", "Keep each search's policy and value, in Parquet.")]
Seed = Annotated[int | None, number("Default: a fresh one, which is printed.")]
JudgeSeed = Annotated[int, number("For ties and playouts.")]
Force = Annotated[bool, flag("--force", "Replace an existing output.")]
Picture = Annotated[
    Path | None,
    option("-o", "--output", help="Draw it as NAME.svg or NAME.png.", metavar="FILE"),
]
Delay = Annotated[
    float | None, option(help="Go on by itself, at this pace.", metavar="SECONDS", min=0, max=60)
]
Json = Annotated[bool, flag("--json", "Print the result as JSON.")]
Format = Annotated[
    str | None,
    option("--format", help="The format of -, such as csv, jsonl.gz or parquet.", metavar="NAME"),
]


def _stated_inputs(stated: StatedRules, input_format: Format = None) -> Any:
    """Add `--format` to a `Stated`, for a command in which that can only mean the inputs."""
    return replace(stated, format=input_format)


StatedInputs = Annotated[Any, From(_stated_inputs)]
PartSize = Annotated[Count, number("Games in each part of a folder.")]
OUTPUT = option(
    "-o",
    "--output",
    help="NAME.csv, .json, .jsonl, .sgf, .txt (each also .gz or .zst), .parquet, a folder NAME/, "
    "or - for stdout. May be repeated.",
    metavar="PATH",
)
Outputs = Annotated[Repeated, OUTPUT]


def _folders(
    resume: Annotated[bool, flag("--resume", "Write what a folder lacks.")] = False,
    part_size: PartSize = None,
    shard: Annotated[str | None, value("K/N", "Write the Kth of N shares of a folder.")] = None,
    cluster: Annotated[
        str | None, value("ADDRESS", "Write a folder on this Dask scheduler.")
    ] = None,
) -> Values:
    """Return the options for writing a folder."""
    return {
        "resume": resume,
        "shard": None if shard is None else _parse_shard(shard),
        "part_size": optional_number("part_size", part_size, least=1),
        "cluster": cluster,
    }


def _parse_shard(text: str) -> tuple[int, int]:
    """Return the K and the N of `--shard K/N`."""
    if found := re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text):
        share, shares = map(int, found.groups())
        if 1 <= share <= shares:
            return share, shares
    raise UsageError(f"--shard takes K/N, with K from 1 to N, such as 3/8, not {text!r}")


Folders = Annotated[Values, From(_folders)]  # as `Destination` takes them


def check_stdout(
    outputs: list[str], stated_format: str | None, as_json: bool, may_name_default: bool = False
) -> None:
    """Refuse a `--json` or a `--format` that does not suit the outputs.

    With `may_name_default`, there is a default output, so a format needs no `-o`.
    """
    if as_json and "-" in outputs:
        raise UsageError("--json and -o - both need stdout: write the games to a file")
    if stated_format and not outputs and not may_name_default:
        raise UsageError("--format names the format of an output, and there is none")
