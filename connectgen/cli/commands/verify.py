from pathlib import Path
from typing import TYPE_CHECKING

import typer

from connectgen.cli import options, terminal

if TYPE_CHECKING:
    from connectgen.jobs.verify import Verification


def verify(
    *,
    inputs: options.Inputs,
    stated: options.StatedInputs,
    workers: options.Workers,
    as_json: options.Json = False,
) -> None:
    """Replay every game and check it, or check a folder of rows.

    \b
    Example:
      connectgen verify games.csv --game connect --board 10x10
    """
    from connectgen.datasets.reading.datasets import open_datasets
    from connectgen.jobs import verify as job

    row_folders = job.row_folders(inputs)
    games = [name for name in inputs if name not in row_folders]
    with open_datasets(games, stated) as datasets, terminal.progress() as progress:
        found = job.verify(datasets, workers, progress)
        for name, manifest in row_folders.items():
            found.add_row_folder(Path(name), manifest, workers, progress)
    for fault in (*found.faults, *found.problems):
        terminal.say(f"Error: {fault}")
    if found.hint:
        terminal.say(found.hint)
    if as_json:
        terminal.print_json(found.to_json())
    else:
        if games:
            _print_games(found)
        if row_folders:
            _print_rows(found)
    if found.invalid or found.problems:
        raise typer.Exit(1)


def _print_games(found: "Verification") -> None:
    if not found.is_whole:
        print(f"Not whole: {found.games:,} games could be read, {found.invalid:,} of them invalid.")
    elif found.invalid:
        print(f"{found.invalid:,} of {found.games:,} games are invalid.")
    elif not terminal.quiet:
        print("The game is valid." if found.games == 1 else f"All {found.games:,} games are valid.")


def _print_rows(found: "Verification") -> None:
    rows = terminal.amount(found.rows or 0, "row")
    if not found.is_whole:
        print(f"Not whole: {rows} could be read.")
    elif not terminal.quiet:
        print(f"Every part is sound, with {rows} in all.")
