from dataclasses import replace
from pathlib import Path
from typing import Annotated

from connectgen.cli import options, terminal
from connectgen.cli.options import option
from connectgen.core.errors import UsageError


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
    ] = "positions",
    output: Annotated[
        str,
        option(
            "-o",
            "--output",
            help="NAME.npz, .parquet or a folder NAME/; for features, .csv in place of .npz.",
            metavar="PATH",
        ),
    ],
    label: Annotated[
        str | None,
        options.player_option(help="Add this player's value and policy, or the recorded ones."),
    ] = None,
    extras: Annotated[
        list[str] | None,
        option(
            "--with",
            help="More columns: planes, side, margin, ownership, next, scores; for tokens, board.",
            metavar="NAMES",
        ),
    ] = None,
    vocab: Annotated[str | None, option(help="For tokens: othello-gpt.", metavar="NAME")] = None,
    min_ply: Annotated[
        int | None, option(help="Default: the first ply after the opening.", metavar="N")
    ] = None,
    max_ply: Annotated[int | None, option(help="The last ply to take.", metavar="N")] = None,
    sample: Annotated[
        int | None, option(help="Take N rows a game, at random.", metavar="N")
    ] = None,
    unique: Annotated[bool, option("--unique", help="Keep each position once.")] = False,
    symmetry: Annotated[bool, option("--symmetry", help="Drop mirror images too.")] = False,
    skip_unsolved: Annotated[
        bool, option("--skip-unsolved", help="Leave out rows that are too hard for perfect.")
    ] = False,
    seed: Annotated[int, option(help="For --sample, --label and --shuffle.", metavar="N")] = 0,
    augment: Annotated[bool, option("--augment", help="Add rotations and mirror images.")] = False,
    split: Annotated[
        str | None, option(help="Percentages for train, valid and test.", metavar="80,10,10")
    ] = None,
    split_by: Annotated[
        str, option(help="game, position, or both, which leaks neither.", metavar="WHAT")
    ] = "game",
    shuffle: Annotated[bool, option("--shuffle", help="Put the rows in random order.")] = False,
    stated: options.StatedRules,
    input_format: options.Format = None,
    workers: options.Workers,
    force: options.Force = False,
    resume: options.Resume = False,
) -> None:
    """Turn games into training data.

    \b
    Examples:
      connectgen export games.parquet --augment --split 80,10,10 --split-by both -o rows.npz
      connectgen export games.parquet --label perfect --with scores --unique -o exact/ --resume
    """
    from connectgen.jobs.export import export as export_files
    from connectgen.storage.datasets import open_datasets
    from connectgen.storage.paths import is_folder_name
    from connectgen.training.recipe import Recipe, parse_shares

    recipe = Recipe.parse(
        label, extras or (), kind=kind.lower(), vocab=vocab and vocab.lower(), min_ply=min_ply,
        max_ply=max_ply, sample=sample, augment=augment, seed=seed, unique=unique,
        symmetry=symmetry, shares=parse_shares(split), split_by=split_by.lower(), shuffle=shuffle,
        skip_unsolved=skip_unsolved,
    )  # fmt: skip
    if resume and not is_folder_name(output):
        raise UsageError("--resume needs a folder: -o NAME/")
    with (
        open_datasets(inputs, replace(stated, format=input_format)) as datasets,
        terminal.progress() as progress,
    ):
        if is_folder_name(output):
            from connectgen.jobs.export_folder import export_folder

            written = export_folder(
                datasets, recipe, Path(output), force, resume, workers, progress
            )
        else:
            written = export_files(datasets, recipe, Path(output), force, workers, progress)
    for name, rows in written.items():
        terminal.log.info("Wrote %s to %s.", terminal.amount(rows, "row"), name)
