"""`verify`, which prints what is wrong with datasets, and exits with status 1 if anything is.

An input holds games, or is a *folder of rows*: training data that `export` wrote, in files called
*parts*. A *fault* is an invalid game, and a *problem* is a file or a record that cannot be read.
The inputs are *whole* if no file is damaged or missing. `stated` is what the user says of them,
such as their game.
"""

from typing import TYPE_CHECKING

import typer

from connectgen.cli import terminal
from connectgen.cli.flags import error_text
from connectgen.cli.options import Inputs, Json, StatedInputs, Workers
from connectgen.cli.terminal import amount, print_json, say

if TYPE_CHECKING:
    from connectgen.jobs.verify import Verification


def verify(
    *,
    inputs: Inputs,
    stated: StatedInputs,
    workers: Workers,
    as_json: Json = False,
) -> None:
    """Replay every game and check it, or check a folder of rows.

    \b
    Example:
      connectgen verify games.csv --game connect --board 10x10
    """
    from connectgen.jobs.verify import verify_inputs

    with terminal.progress() as progress:
        found = verify_inputs(inputs, stated, workers, progress, error_text)
    for fault in (*found.faults, *found.problems):
        say(f"Error: {fault}")
    if found.hint:
        say(found.hint)
    if as_json:
        print_json(found.to_json())
    else:
        if found.has_games:
            _print_games(found)
        if found.rows is not None:
            _print_rows(found)
    if found.invalid or found.problems:
        raise typer.Exit(1)


def _print_games(found: "Verification") -> None:
    """Print the verdict on the games. A quiet command prints only a bad one."""
    if not found.is_whole:
        print(f"Not whole: {found.games:,} games could be read, {found.invalid:,} of them invalid.")
    elif found.invalid:
        print(f"{found.invalid:,} of {found.games:,} games are invalid.")
    elif not terminal.quiet:
        print("The game is valid." if found.games == 1 else f"All {found.games:,} games are valid.")


def _print_rows(found: "Verification") -> None:
    """Print the verdict on the folders of rows. A quiet command prints only a bad one."""
    rows = amount(found.rows or 0, "row")
    if not found.is_whole:
        print(f"Not whole: {rows} could be read.")
    elif not terminal.quiet:
        print(f"Every part is sound, with {rows} in all.")
