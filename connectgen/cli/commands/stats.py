from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from connectgen.cli import options, terminal
from connectgen.cli.options import option
from connectgen.core.errors import UsageError, require_extra


def stats(
    *,
    inputs: options.Inputs,
    plot: Annotated[
        Path | None, option(help="Also draw them, as NAME.png or NAME.svg.", metavar="FILE")
    ] = None,
    rules: options.StatedRules,
    input_format: options.Format = None,
    workers: options.Workers,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Count wins, draws, lengths and first moves.

    \b
    Example:
      connectgen stats games.csv --plot games.png
    """
    from connectgen.jobs.stats import count
    from connectgen.storage.datasets import open_datasets
    from connectgen.storage.staging import Staged

    with ExitStack() as held:
        if plot:
            if plot.suffix.lower() not in (".png", ".svg"):
                raise UsageError(f"cannot draw {plot}: --plot takes NAME.png or NAME.svg")
            require_extra("matplotlib", "plot", "--plot")
            picture = held.enter_context(Staged(plot, force))
        datasets = held.enter_context(open_datasets(inputs, rules, input_format))
        known = {dataset.rules for dataset in datasets} - {None}
        if len(known) > 1:
            terminal.log.warning("the inputs have different rules, and are counted together")
        rules = known.pop() if len(known) == 1 else None
        with terminal.progress() as progress:
            statistics = count(datasets, workers, progress)
        if plot:
            from connectgen.analysis.plot import draw

            with picture.writing():
                draw(statistics.tally, rules, picture.file, plot.suffix.lower()[1:])
            picture.commit()

    if as_json:
        terminal.print_json(statistics.to_json(details=True))
        return
    from connectgen.cli.views.statistics import print_first_moves, print_lengths, print_summary

    console = terminal.console()
    print_summary(console, statistics.to_json(), rules, {})
    print_lengths(console, statistics.tally)
    print_first_moves(console, statistics.tally, rules)
