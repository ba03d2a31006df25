from dataclasses import replace
from typing import Annotated

from connectgen.cli import options, terminal
from connectgen.cli.options import flag
from connectgen.core.errors import log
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
    from connectgen.datasets.reading.datasets import open_datasets
    from connectgen.datasets.writing.outputs import Destination
    from connectgen.jobs import convert as job

    size = optional_number("part_size", part_size, least=1)
    # --format speaks of stdout if that is an output, and otherwise of the inputs.
    reading, writing = (None, stated_format) if "-" in output else (stated_format, None)
    with (
        open_datasets(inputs, replace(stated, format=reading)) as datasets,
        terminal.progress() as progress,
    ):
        destination = Destination(output, writing, force, size)
        done = job.convert(datasets, destination, workers, unique, symmetry, progress)
    dropped = f", dropping {done.dropped:,} repeats" if unique or symmetry else ""
    log.info(
        "Wrote %s to %s%s.",
        terminal.amount(done.games, "game"),
        terminal.files(done.written),
        dropped,
    )
