"""`export`, which turns games into *rows* of training data.

The *recipe* says which rows to make, and what each holds. Its options are defined as data in
`rows/recipe.py`, and reach the command as the dict `given`.
"""

from typing import Annotated, Any

from connectgen.cli import options, terminal
from connectgen.cli.options import option
from connectgen.core.errors import log
from connectgen.players.spec import PLAYERS
from connectgen.rows.options import Option
from connectgen.rows.recipe import KINDS, OPTIONS


def _annotation(own: Option) -> Any:
    """Return the annotation that declares one of the recipe's options to typer."""
    # What a shell completes: the kinds of rows after --as, and the players after --label.
    words = options.completing({"as": KINDS, "label": tuple(PLAYERS)}.get(own.flag, ()))
    kind: Any = str if own.metavar else bool  # a switch has no metavar
    if own.flag == "with":  # which may be given several times
        kind = list[str]
    declared = option(
        f"--{own.flag}", help=own.help, metavar=own.metavar or None, autocompletion=words
    )
    return Annotated[kind | None, declared]


def export(
    *,
    inputs: options.Inputs,
    output: Annotated[
        str,
        option(
            "-o",
            "--output",
            help="NAME.npz, .parquet or a folder NAME/. In place of .npz, features take .csv, "
            "and text and chat .jsonl.",
            metavar="PATH",
        ),
    ],
    given: Annotated[
        dict[str, Any], options.gathered({name: _annotation(OPTIONS[name]) for name in OPTIONS})
    ],
    stated: options.StatedInputs,
    workers: options.Workers,
    force: options.Force = False,
    folders: options.Folders,
) -> None:
    """Turn games into training data.

    \b
    Examples:
      connectgen export games.parquet --augment --split 80,10,10 -o rows.npz
      connectgen export games.parquet --label perfect --with scores --unique -o exact/ --resume
      connectgen export games.parquet --as chat --label perfect --decisive --unique -o tasks.jsonl
    """
    from connectgen.datasets.reading.datasets import open_datasets
    from connectgen.datasets.writing.outputs import Destination
    from connectgen.jobs import export as job

    destination = Destination([output], force=force, **folders)
    recipe = job.plan(destination, **given)
    with open_datasets(inputs, stated) as datasets, terminal.progress() as progress:
        written = job.export(datasets, recipe, destination, workers, progress)
    for name, rows in written.items():
        log.info("Wrote %s to %s.", terminal.amount(rows, "row"), name)
