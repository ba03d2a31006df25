from pathlib import Path
from typing import Annotated

from connectgen.cli import options, terminal
from connectgen.cli.options import option
from connectgen.core.numbers import optional_number, whole_number
from connectgen.players.spec import parse_player


def export(
    *,
    inputs: options.Inputs,
    kind: Annotated[
        str,
        option(
            "--as",
            help="positions, tokens or features.",
            metavar="KIND",
            autocompletion=options.completing(("positions", "tokens", "features")),
        ),
    ],
    output: Annotated[
        Path,
        option(
            "-o",
            "--output",
            help="NAME.npz or .parquet; features: .csv or .parquet.",
            metavar="FILE",
        ),
    ],
    label: Annotated[
        str | None, options.player_option(help="Add this player's value and policy.")
    ] = None,
    min_ply: Annotated[
        int | None, option(help="Default: the first ply after a random opening.", metavar="N")
    ] = None,
    max_ply: Annotated[int | None, option(help="The last ply to take.", metavar="N")] = None,
    sample: Annotated[
        int | None, option(help="Take N rows a game, at random.", metavar="N")
    ] = None,
    seed: Annotated[int, option(help="For --sample and --label.", metavar="N")] = 0,
    augment: Annotated[bool, option("--augment", help="Add rotations and mirror images.")] = False,
    split: Annotated[
        str | None, option(help="Percentages for train, valid and test.", metavar="80,10,10")
    ] = None,
    rules: options.StatedRules,
    input_format: options.Format = None,
    workers: options.Workers,
    force: options.Force = False,
) -> None:
    """Turn games into training data.

    \b
    Example:
      connectgen export games.parquet --as positions --augment --split 80,10,10 -o rows.npz
    """
    from connectgen.jobs import export as job
    from connectgen.storage.datasets import open_datasets
    from connectgen.training.rows import Recipe

    recipe = Recipe(
        kind.lower(),
        None if label is None else parse_player(label),
        optional_number("--min-ply", min_ply),
        optional_number("--max-ply", max_ply),
        optional_number("--sample", sample, least=1),
        augment,
        whole_number("--seed", seed),
    )
    shares = job.parse_shares(split)
    with open_datasets(inputs, rules, input_format) as datasets, terminal.progress() as progress:
        written = job.export(datasets, recipe, output, shares, force, workers, progress)
    for name, rows in written.items():
        terminal.log.info("Wrote %s rows to %s.", f"{rows:,}", name)
