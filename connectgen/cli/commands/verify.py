import typer

from connectgen.cli import options, terminal


def verify(
    *,
    inputs: options.Inputs,
    stated: options.StatedInputs,
    workers: options.Workers,
    as_json: options.Json = False,
) -> None:
    """Replay every game and check it.

    \b
    Example:
      connectgen verify games.csv --game connect --board 10x10
    """
    from connectgen.jobs import verify as job
    from connectgen.storage.reading.datasets import open_datasets

    with open_datasets(inputs, stated) as datasets, terminal.progress() as progress:
        found = job.verify(datasets, workers, progress)
    for fault in (*found.faults, *found.problems):
        terminal.say(f"Error: {fault}")
    if found.hint:
        terminal.say(found.hint)
    if as_json:
        terminal.print_json(found.to_json())
    elif not found.is_whole:
        print(f"Not whole: {found.games:,} games could be read, {found.invalid:,} of them invalid.")
    elif found.invalid:
        print(f"{found.invalid:,} of {found.games:,} games are invalid.")
    elif not terminal.quiet:
        print("The game is valid." if found.games == 1 else f"All {found.games:,} games are valid.")
    if found.invalid or found.problems:
        raise typer.Exit(1)
