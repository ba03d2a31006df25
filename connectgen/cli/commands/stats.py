from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from connectgen.cli import options, pictures, terminal
from connectgen.cli.options import value
from connectgen.core.errors import DataError, UsageError
from connectgen.games.spec import Rules

if TYPE_CHECKING:
    from connectgen.analysis.statistics import Statistics
    from connectgen.datasets.manifest import Run
    from connectgen.jobs.stats import Explorer


def stats(
    *,
    inputs: options.Inputs,
    after: Annotated[
        str | None, value("MOVES", "Only the games that begin so, and each next move.")
    ] = None,
    plot: Annotated[Path | None, value("FILE", "Also draw them, as NAME.png or NAME.svg.")] = None,
    card: Annotated[Path | None, value("FILE", "Also write a Hugging Face dataset card.")] = None,
    stated: options.StatedInputs,
    workers: options.Workers,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Count wins, draws, lengths and first moves.

    \b
    Examples:
      connectgen stats games.csv --plot games.png
      connectgen stats othello.parquet --after f5d6
      connectgen stats games/ --card games/README.md
    """
    from connectgen.analysis.captions import caption
    from connectgen.datasets import card as cards
    from connectgen.datasets.reading.batches import required_rules
    from connectgen.datasets.reading.datasets import open_datasets
    from connectgen.datasets.writing.staging import Staged
    from connectgen.jobs.stats import Explorer, common_rules, count

    if card and after is not None:
        raise UsageError("a card describes the whole dataset, so --card cannot go with --after")
    if card and card.suffix.lower() != ".md":
        raise UsageError(f"cannot write {card}: --card takes NAME.md, such as README.md")
    with ExitStack() as held:
        picture = held.enter_context(pictures.claimed(plot, force, "--plot", "png", "svg"))
        if card:
            page = held.enter_context(Staged(card, force))
            if not inputs[1:] and (export := cards.exported_rows(Path(inputs[0]))):
                if plot:
                    raise UsageError(f"--plot needs games, and {inputs[0]} holds training rows")
                return page.save(
                    cards.rows_card(export, Path(inputs[0]), {}).encode(errors="replace")
                )
        datasets = held.enter_context(open_datasets(inputs, stated))
        rules = common_rules(datasets)
        explorer = None if after is None else Explorer.after(required_rules(datasets), after)
        with terminal.progress() as progress:
            statistics = count(datasets, rules, workers, progress, explorer)
        runs = [run for dataset in datasets if dataset.manifest for run in dataset.manifest.runs]
        who = caption(statistics.tally, runs)
        if plot and not statistics.tally.games:
            raise DataError("no game begins with those moves, so there is nothing to plot")
        if picture:
            from connectgen.analysis.plot import draw

            draw(statistics.tally, rules, terminal.short(who), *picture)
        if card:
            text = cards.games_card(datasets, statistics, card)
            page.save(text.encode(errors="replace"))
    _report(statistics, rules, runs, explorer, as_json)


def _report(
    statistics: "Statistics",
    rules: Rules | None,
    runs: list["Run"],
    explorer: "Explorer | None",
    as_json: bool,
) -> None:
    from connectgen.analysis.captions import caption, opening_keys
    from connectgen.analysis.variety import warn_of_repeats

    report = statistics.to_json(details=True) | opening_keys(runs, statistics.tally)
    report |= {"next_moves": explorer.next_moves()} if explorer else {}
    if as_json:
        terminal.print_json(report)
    elif explorer and not report["games"]:
        print("No game begins with those moves.")
    else:
        from connectgen.cli.views import statistics as views

        console = terminal.console()
        views.print_summary(console, report, rules, caption(statistics.tally, runs), {})
        if explorer:
            views.print_next_moves(console, report["next_moves"], "XO"[len(explorer.start) & 1])
        else:
            views.print_lengths(console, statistics.tally)
            views.print_first_moves(console, statistics.tally, rules)
    if not report["games"]:
        return
    players = [player for run in runs for player in (*run.players_x, *run.players_o)]
    warn_of_repeats(
        report, statistics.rules, players, min((run.opening for run in runs), default=0)
    )
