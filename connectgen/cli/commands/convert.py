from dataclasses import replace
from pathlib import Path
from typing import Annotated

from connectgen.cli import options, terminal
from connectgen.cli.options import flag
from connectgen.core.errors import UsageError
from connectgen.core.numbers import optional_number


def convert(
    *,
    inputs: options.Inputs,
    output: Annotated[list[str], options.OUTPUT],
    unique: Annotated[bool, flag("--unique", "Drop repeated games.")] = False,
    symmetry: Annotated[
        bool, flag("--symmetry", "Drop their rotations and mirror images too.")
    ] = False,
    stated: options.StatedRules,
    stated_format: options.Format = None,
    part_size: options.PartSize = None,
    workers: options.Workers,
    force: options.Force = False,
) -> None:
    """Copy games to another format, merging the inputs.

    \b
    Example:
      connectgen convert monday.csv tuesday.json --unique -o all.parquet
    """
    from connectgen.jobs import convert as job
    from connectgen.storage.paths import is_folder_name, require_apart
    from connectgen.storage.reading.datasets import open_datasets
    from connectgen.storage.writing.outputs import Destination

    size = optional_number("--part-size", part_size, least=1)
    if size and not any(map(is_folder_name, output)):
        raise UsageError("--part-size needs a folder: -o NAME/")
    for name in set(output) - {"-"}:
        require_apart(Path(name), inputs)
    # --format speaks of stdout if that is an output, and otherwise of the inputs.
    reading, writing = (None, stated_format) if "-" in output else (stated_format, None)
    with (
        open_datasets(inputs, replace(stated, format=reading)) as datasets,
        terminal.progress() as progress,
    ):
        for name in set(output) - {"-"}:  # again, now that any wildcards are expanded
            require_apart(Path(name), [dataset.name for dataset in datasets])
        destination = Destination(output, writing, force, size)
        done = job.convert(datasets, destination, workers, unique, symmetry, progress)
    dropped = f", dropping {done.dropped:,} repeats" if unique or symmetry else ""
    terminal.log.info(
        "Wrote %s to %s%s.",
        terminal.amount(done.games, "game"),
        terminal.files(done.written),
        dropped,
    )
