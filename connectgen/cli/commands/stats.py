"""`stats`, which prints the counts of datasets.

`stated` is what the user says of the inputs, such as their game: see `cli/options.py`.
"""

from pathlib import Path
from typing import Annotated

from connectgen.cli import terminal
from connectgen.cli.options import Force, Inputs, Json, StatedInputs, Workers, value
from connectgen.cli.terminal import print_json


def stats(
    *,
    inputs: Inputs,
    after: Annotated[
        str | None, value("MOVES", "Only the games that begin so, and each next move.")
    ] = None,
    plot: Annotated[Path | None, value("FILE", "Also draw them, as NAME.png or NAME.svg.")] = None,
    card: Annotated[Path | None, value("FILE", "Also write a Hugging Face dataset card.")] = None,
    stated: StatedInputs,
    workers: Workers,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Count wins, draws, lengths and first moves.

    \b
    Examples:
      connectgen stats games.csv --plot games.png
      connectgen stats othello.parquet --after f5d6
      connectgen stats games/ --card games/README.md
    """
    from connectgen.jobs import stats as job

    with terminal.progress() as progress:
        counted = job.stats(
            inputs, stated, job.Request(after, plot, card, force), workers, progress
        )
    # Exported training data has no games to count. It got its card, or without --card was refused.
    if counted is None:
        return
    if as_json:
        print_json(counted.report)
    else:
        from connectgen.cli.views.statistics import print_stats

        print_stats(counted)
    counted.warn_of_repeats()  # if few of the games, or of their positions, are distinct
