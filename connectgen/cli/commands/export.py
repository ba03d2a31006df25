from pathlib import Path
from typing import Annotated

from connectgen.cli import options, terminal
from connectgen.cli.options import flag, number, option, value
from connectgen.core.errors import UsageError
from connectgen.core.numbers import optional_number


def export(
    *,
    inputs: options.Inputs,
    kind: Annotated[
        str,
        option(
            "--as",
            help="positions, tokens, features, or for language models text or chat.",
            metavar="KIND",
            autocompletion=options.completing(("positions", "tokens", "features", "text", "chat")),
        ),
    ] = "positions",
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
    label: Annotated[
        str | None,
        options.player_option(help="Add this player's value and policy, or the recorded ones."),
    ] = None,
    extras: Annotated[
        list[str] | None,
        option(
            "--with",
            help="More columns: planes, side, margin, ownership, next, scores; for tokens, "
            "board, legal, side, flips.",
            metavar="NAMES",
        ),
    ] = None,
    vocab: Annotated[str | None, value("NAME", "For tokens: othello-gpt.")] = None,
    template: Annotated[
        Path | None, value("FILE", "A prompt with {rules}, {board}, {moves}, {side}, {legal}.")
    ] = None,
    decisive: Annotated[bool, flag("--decisive", "Only rows in which some move is wrong.")] = False,
    only_move: Annotated[bool, flag("--only-move", "Only rows with one right move.")] = False,
    win_in: Annotated[int | None, number("Only rows whose fastest win takes N plies.")] = None,
    min_ply: Annotated[int | None, number("Default: the first ply after the opening.")] = None,
    max_ply: Annotated[int | None, number("The last ply to take.")] = None,
    sample: Annotated[int | None, number("Take N rows a game, at random.")] = None,
    unique: Annotated[bool, flag("--unique", "Keep each position once.")] = False,
    symmetry: Annotated[bool, flag("--symmetry", "Drop mirror images too.")] = False,
    skip_unsolved: Annotated[
        bool, flag("--skip-unsolved", "Leave out rows that are too hard for perfect.")
    ] = False,
    seed: Annotated[int, number("For --sample, --label and --shuffle.")] = 0,
    augment: Annotated[bool, flag("--augment", "Add rotations and mirror images.")] = False,
    split: Annotated[
        str | None, value("80,10,10", "Percentages for train, valid and test.")
    ] = None,
    split_by: Annotated[
        str | None, value("WHAT", "both (default), game (the default for tokens), or position.")
    ] = None,
    shuffle: Annotated[bool, flag("--shuffle", "Put the rows in random order.")] = False,
    stated: options.StatedInputs,
    workers: options.Workers,
    force: options.Force = False,
    resume: options.Resume = False,
    part_size: options.PartSize = None,
) -> None:
    """Turn games into training data.

    \b
    Examples:
      connectgen export games.parquet --augment --split 80,10,10 -o rows.npz
      connectgen export games.parquet --label perfect --with scores --unique -o exact/ --resume
      connectgen export games.parquet --as chat --label perfect --decisive --unique -o tasks.jsonl
    """
    from connectgen.jobs.export import export as export_files
    from connectgen.storage.folder import folder_manifest
    from connectgen.storage.formats.text.prompts import read_template
    from connectgen.storage.paths import is_folder_name
    from connectgen.storage.reading.datasets import open_datasets
    from connectgen.training.recipe import Recipe, parse_shares

    size = optional_number("--part-size", part_size, least=1)
    if (resume or size) and not is_folder_name(output):
        raise UsageError("--resume and --part-size need a folder: -o NAME/")
    if resume and split and not split_by and (begun := folder_manifest(Path(output))):
        split_by = (begun.export or {}).get("options", {}).get("split-by")
    recipe = Recipe.parse(
        label, extras or (), kind=kind.lower(), vocab=vocab and vocab.lower(), min_ply=min_ply,
        max_ply=max_ply, sample=sample, augment=augment, seed=seed, unique=unique,
        symmetry=symmetry, shares=parse_shares(split), split_by=split_by, shuffle=shuffle,
        skip_unsolved=skip_unsolved, decisive=decisive, only_move=only_move, win_in=win_in,
        template=read_template(template) if template else None,
    )  # fmt: skip
    with open_datasets(inputs, stated) as datasets, terminal.progress() as progress:
        if is_folder_name(output):
            from connectgen.jobs.export_folder import export_folder

            written = export_folder(
                datasets, recipe, Path(output), force, resume, size, workers, progress
            )
        else:
            written = export_files(datasets, recipe, Path(output), force, workers, progress)
    for name, rows in written.items():
        terminal.log.info("Wrote %s to %s.", terminal.amount(rows, "row"), name)
