"""`convert`, which copies games and says how many it wrote.

`stated` is what the user says of the inputs, such as their game. A folder is written as files
called *parts*, of `part_size` games each. The shared options are in `cli/options.py`.
"""

from dataclasses import replace
from typing import Annotated

from connectgen.cli import terminal
from connectgen.cli.options import (
    OUTPUT,
    Force,
    Format,
    Inputs,
    PartSize,
    StatedRules,
    Workers,
    flag,
)
from connectgen.cli.terminal import amount, files
from connectgen.core.errors import log
from connectgen.core.numbers import optional_number


def convert(
    *,
    inputs: Inputs,
    output: Annotated[list[str], OUTPUT],
    unique: Annotated[bool, flag("--unique", "Drop repeated games.")] = False,
    symmetry: Annotated[
        bool, flag("--symmetry", "Drop their rotations and mirror images too.")
    ] = False,
    stated: StatedRules,
    stated_format: Format = None,
    part_size: PartSize = None,
    workers: Workers,
    force: Force = False,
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
    output_format = None
    if "-" in output:  # --format speaks of stdout if that is an output, and otherwise of the inputs
        output_format = stated_format
    else:
        stated = replace(stated, format=stated_format)
    with (
        open_datasets(inputs, stated) as datasets,
        terminal.progress() as progress,
    ):
        destination = Destination(output, output_format, force, size)
        done = job.convert(datasets, destination, workers, unique, symmetry, progress)
    dropped = f", dropping {done.dropped:,} repeats" if unique or symmetry else ""
    log.info(
        "Wrote %s to %s%s.",
        amount(done.games, "game"),
        files(done.written),
        dropped,
    )
