"""The commands, gathered into one program.

numba takes longer to import than `--help` may take, so each command imports its job when it runs.
"""

import gc
import os
import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Annotated

import typer

from connectgen.cli.command import command
from connectgen.cli.exits import BAD_USAGE
from connectgen.cli.help import COMMANDS, TYPER_ERROR, Command, GroupedCommands
from connectgen.cli.terminal import say
from connectgen.core.version import VERSION
from connectgen.parallel.limits import keep_freed_memory

NAMES = [name for names in COMMANDS.values() for name in names]


def _version(asked: bool) -> None:
    """Print the version and exit, if `--version` was given."""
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
    """Build the program with these commands, each from the module of its name in commands/."""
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
            app.add_typer(_trainers(module), name=name)
        else:
            app.command(cls=Command)(command(getattr(module, name)))
    return app


def _trainers(train: ModuleType) -> typer.Typer:
    """Build `train`, which has a subcommand for each learner."""
    trainers = typer.Typer(
        rich_markup_mode=None,
        help="Learn a player from games.\n\n\b\nExample:\n  connectgen train net hex -o hex.onnx",
    )
    for function in (train.net, train.patterns, train.qtable, train.mlp):
        trainers.command(cls=Command)(command(function))
    return trainers


def run() -> None:
    """Parse the arguments, run the command that they name, and exit with its status."""
    if sys.stdout is None:
        sys.exit("Error: stdout is closed: to discard it, send it to " + os.devnull)
    # A closed stdin reads as empty, and a closed stderr discards.
    sys.stdin = sys.stdin or Path(os.devnull).open()  # noqa: SIM115
    sys.stderr = sys.stderr or Path(os.devnull).open("w")  # noqa: SIM115
    keep_freed_memory()

    arguments = sys.argv[1:] or ["--help"]
    named = [arguments[0]] if arguments[0] in NAMES else []
    app = program(named or NAMES)  # only the named command, as each takes milliseconds to set up
    try:
        status = app(arguments, prog_name="connectgen", standalone_mode=False)
    except TYPER_ERROR as error:
        context = getattr(error, "ctx", None)
        path = context.command_path if context else " ".join(["connectgen", *named])
        say(f"Error: {error.format_message()}")
        say(f"See: {path} --help")
        status = BAD_USAGE
    gc.freeze()  # or the interpreter spends up to a tenth of a second on its objects at exit
    sys.exit(status)
