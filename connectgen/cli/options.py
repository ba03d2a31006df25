"""The options that several commands share. Counts arrive as text, so that `1M` works."""

import inspect
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from connectgen.cli.command import GAMES_OWN, From
from connectgen.core.errors import UsageError
from connectgen.core.numbers import optional_number
from connectgen.games.registry import DEFAULT_GAME, OPTIONS, PRESETS, make_rules
from connectgen.games.spec import Rules
from connectgen.players.spec import PLAYERS

if TYPE_CHECKING:
    from connectgen.datasets.reading.stated import Stated


def option(*names: str, help: str, metavar: str | None = None, **more: Any) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, **more)


def value(metavar: str, help: str) -> Any:
    return option(help=help, metavar=metavar)


def number(help: str) -> Any:
    return value("N", help)


def flag(name: str, help: str) -> Any:
    return option(name, help=help)


def completing(words: Iterable[str]) -> Callable[[str], list[str]]:
    def complete(incomplete: str) -> list[str]:
        return [word for word in words if word.startswith(incomplete)]

    return complete


def player_option(*names: str, help: str) -> Any:
    return option(*names, help=help, metavar="SPEC", autocompletion=completing(PLAYERS))


GAMES = ", ".join(PRESETS)
GAME = typer.Argument(metavar="GAME", help=f"{GAMES}.", autocompletion=completing(PRESETS))


def gathered(annotations: dict[str, Any]) -> From:
    """For options that are declared as data. A command gets them as one dict, by name."""

    def gather(**given: Any) -> dict[str, Any]:
        return given

    gather.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=each)
            for name, each in annotations.items()
        ]
    )
    return From(gather)


_OF_GAMES = {
    name: Annotated[kind | None, option(help=text, metavar=metavar), GAMES_OWN]
    for name, kind, text, metavar, *_ in OPTIONS.values()
}
GameOptions = Annotated[dict[str, Any], gathered(_OF_GAMES)]


def _played_rules(options: GameOptions, game: Annotated[str, GAME] = DEFAULT_GAME) -> Rules:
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
) -> "Stated":
    from connectgen.datasets.reading.stated import Stated

    return Stated(game, options, None, skip_invalid, charset=encoding)


PlayedRules = Annotated[Rules, From(_played_rules)]
StatedRules = Annotated[Any, From(_stated)]  # a `Stated`, whose module is slow to import


def _players(
    player: Annotated[
        list[str] | None,
        player_option(
            "-p",
            "--player",
            "--skill",
            help=f"Both sides (5), as NAME:KEY=VALUE: {', '.join(PLAYERS)}. Repeat it to mix.",
        ),
    ] = None,
    player_x: Annotated[list[str] | None, player_option(help="X alone, who moves first.")] = None,
    player_o: Annotated[list[str] | None, player_option(help="O alone.")] = None,
) -> dict[str, Any]:
    return locals()


Players = Annotated[dict[str, Any], From(_players)]


def _workers(
    workers: Annotated[
        int | None, option("-j", "--workers", help="Default: the usable CPUs.", metavar="N")
    ] = None,
) -> int:
    from connectgen.parallel.limits import worker_count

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
    return replace(stated, format=input_format)


StatedInputs = Annotated[Any, From(_stated_inputs)]
PartSize = Annotated[str | None, number("Games in each part of a folder.")]
OUTPUT = option(
    "-o",
    "--output",
    help="NAME.csv, .json, .jsonl, .sgf, .txt (each also .gz or .zst), .parquet, a folder NAME/, "
    "or - for stdout. May be repeated.",
    metavar="PATH",
)


def _folders(
    resume: Annotated[bool, flag("--resume", "Write what a folder lacks.")] = False,
    part_size: PartSize = None,
    shard: Annotated[str | None, value("K/N", "Write the Kth of N shares of a folder.")] = None,
    cluster: Annotated[
        str | None, value("ADDRESS", "Write a folder on this Dask scheduler.")
    ] = None,
) -> dict[str, Any]:
    found = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", "1/1" if shard is None else shard)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise UsageError(f"--shard takes K/N, with K from 1 to N, such as 3/8, not {shard!r}")
    size = optional_number("part_size", part_size, least=1)
    share = (int(found[1]), int(found[2]))
    return {"resume": resume, "part_size": size, "shard": shard and share, "cluster": cluster}


Folders = Annotated[dict[str, Any], From(_folders)]  # as `Destination` takes them


def check_stdout(
    outputs: list[str], stated_format: str | None, as_json: bool, may_name_default: bool = False
) -> None:
    if as_json and "-" in outputs:
        raise UsageError("--json and -o - both need stdout: write the games to a file")
    if stated_format and not outputs and not may_name_default:
        raise UsageError("--format names the format of an output, and there is none")
