"""The commands, gathered into one program.

numba takes longer to import than `--help` may take, so each command imports its job when it runs.
"""

import gc
import os
import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from connectgen.cli.command import command
from connectgen.cli.help import COMMANDS, GroupedCommands, GroupedHelp
from connectgen.cli.terminal import say
from connectgen.core.version import VERSION
from connectgen.parallel.limits import keep_freed_memory

NAMES = [name for names in COMMANDS.values() for name in names]


def _version(asked: bool) -> None:
    if asked:
        print(f"connectgen {VERSION}")
        raise typer.Exit


def connectgen(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Turn CPU cores into board-game datasets: connect-N, Othello, Go, Hex and more.

    \b
    Example:
      connectgen generate connect4 -n 1M -o games.parquet
    """


def program(names: Iterable[str] = NAMES) -> typer.Typer:
    app = typer.Typer(
        cls=GroupedCommands,
        callback=connectgen,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name in names:
        module = import_module(f"connectgen.cli.commands.{name}")
        if name == "train":
            app.add_typer(
                _trainers(module.net, module.patterns, module.qtable, module.mlp), name=name
            )
        else:
            app.command(cls=GroupedHelp)(command(getattr(module, name)))
    return app


def _trainers(*functions: Callable[..., None]) -> typer.Typer:
    trainers = typer.Typer(
        rich_markup_mode=None,
        help="Learn a player from games.\n\n\b\nExample:\n  connectgen train net hex -o hex.onnx",
    )
    for function in functions:
        trainers.command(cls=GroupedHelp)(command(function))
    return trainers


def run() -> None:
    if sys.stdout is None:
        sys.exit("Error: stdout is closed: to discard it, send it to " + os.devnull)
    sys.stdin = sys.stdin or Path(os.devnull).open()  # noqa: SIM115
    sys.stderr = sys.stderr or Path(os.devnull).open("w")  # noqa: SIM115
    keep_freed_memory()
    arguments = sys.argv[1:] or ["--help"]
    named = [name for name in arguments[:1] if name in NAMES]
    app = program(named or NAMES)  # each takes a few milliseconds to set up
    try:
        status = app(arguments, prog_name="connectgen", standalone_mode=False)
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        say(f"Error: {error.format_message()}")
        say(f"See: {context.command_path if context else ' '.join(['connectgen', *named])} --help")
        status = 2
    gc.freeze()  # or the interpreter spends up to a tenth of a second on its objects at exit
    sys.exit(status)
