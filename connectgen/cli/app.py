"""The commands, gathered into one program.

numba takes longer to import than `--help` may take, so each command imports its job when it runs.
"""

import gc
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from connectgen.cli.command import command
from connectgen.cli.commands import (
    analyze,
    bench,
    convert,
    export,
    generate,
    match,
    play,
    show,
    stats,
    train,
    verify,
)
from connectgen.cli.help import GroupedHelp
from connectgen.cli.parsing import Group
from connectgen.cli.terminal import say
from connectgen.core.version import VERSION
from connectgen.parallel.limits import keep_freed_memory

app = typer.Typer(
    cls=Group,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
trainers = typer.Typer(
    rich_markup_mode=None,
    help="Learn a player from games.\n\n\b\nExample:\n  connectgen train qtable -o ttt.npz",
)


def _version(asked: bool) -> None:
    if asked:
        print(f"connectgen {VERSION}")
        raise typer.Exit


@app.callback()
def connectgen(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Turn CPU cores into board-game datasets: connect-N, nine-board, Othello and Go.

    \b
    Example:
      connectgen generate --board 10x10 --opening 4 -n 1M -o games.parquet
    """


for _function in (
    generate.generate,
    stats.stats,
    verify.verify,
    convert.convert,
    show.show,
    analyze.analyze,
    match.match,
    export.export,
    play.play,
    bench.bench,
):
    app.command(cls=GroupedHelp)(command(_function))
trainers.command(cls=GroupedHelp)(command(train.qtable))
trainers.command(cls=GroupedHelp)(command(train.mlp))
app.add_typer(trainers, name="train")


def run() -> None:
    if sys.stdout is None:
        sys.exit("Error: stdout is closed: to discard it, send it to " + os.devnull)
    sys.stdin = sys.stdin or Path(os.devnull).open()  # noqa: SIM115
    sys.stderr = sys.stderr or Path(os.devnull).open("w")  # noqa: SIM115
    keep_freed_memory()
    try:
        status = app(sys.argv[1:] or ["--help"], prog_name="connectgen", standalone_mode=False)
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        say(f"Error: {error.format_message()}")
        say(f"See: {context.command_path if context else 'connectgen'} --help")
        status = 2
    gc.freeze()  # or the interpreter spends up to a tenth of a second on its objects at exit
    sys.exit(status)
