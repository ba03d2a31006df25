"""Counting the games of datasets, and writing a plot or a dataset card from the counts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from connectgen.analysis.captions import caption, opening_keys
from connectgen.analysis.statistics import (
    DRAWN,
    O_WON,
    X_WON,
    Statistics,
    count_codes,
    interval,
    summarise,
)
from connectgen.core.batch import NO_RESULT, Batch
from connectgen.core.errors import Argument, DataError, Progress, UsageError, log
from connectgen.datasets import card as cards
from connectgen.datasets.manifest import Run
from connectgen.datasets.reading.batches import (
    merged_manifest,
    read_batches,
    required_rules,
    shared_rules,
)
from connectgen.datasets.reading.datasets import Dataset, open_datasets
from connectgen.datasets.reading.stated import Stated
from connectgen.datasets.writing.staging import Staged
from connectgen.games.playing.lines import Lines
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jobs import Report, pictures
from connectgen.jobs.printable import short
from connectgen.parallel.threads import map_on_threads
from connectgen.selfplay.advice import warn_of_repeats


class Request(NamedTuple):
    """The options of `stats`."""

    after: str | None = None  # count only the games that begin with these moves
    plot: Path | None = None
    card: Path | None = None
    force: bool = False


class Counted(NamedTuple):
    """What `stats` found."""

    report: Report  # what `stats --json` prints
    statistics: Statistics
    rules: Rules | None  # None if they are unknown, or differ between the inputs
    runs: list[Run]  # how the games were made, as far as their manifests say
    explorer: "Explorer | None"

    def warn_of_repeats(self) -> None:
        """Warn if the games are too much alike, with advice that suits their players."""
        players = [player for run in self.runs for player in run.players_x + run.players_o]
        opening = min((run.opening for run in self.runs), default=0)
        warn_of_repeats(self.report, self.statistics.rules, players, opening)


def stats(
    inputs: Sequence[str], stated: Stated, request: Request, workers: int, progress: Progress
) -> Counted | None:
    """Count the inputs' games, and write any plot and card. Their names are claimed first.

    `stated` is what the user said of how to read the inputs, such as their game. A folder of
    training rows can have a card but has no games to count, so for one this returns None.
    """
    after, plot, card, force = request
    if card and after is not None:
        raise UsageError(
            "a card describes the whole dataset, so ",
            Argument("card"),
            " cannot go with ",
            Argument("after"),
        )
    if card and not all(isinstance(each, str) for each in inputs):
        raise UsageError(Argument("card"), " describes files, not a table in memory")
    if card and card.suffix.lower() != ".md":
        raise UsageError(
            f"cannot write {card}: ", Argument("card"), " takes NAME.md, such as README.md"
        )
    with ExitStack() as held:
        picture = held.enter_context(pictures.claimed(plot, force, "plot", "png", "svg"))
        if card:
            page = held.enter_context(Staged(card, force))
            folder = Path(inputs[0])
            if len(inputs) == 1 and (export := cards.exported_rows(folder)):
                if plot:
                    raise UsageError(
                        Argument("plot"), f" needs games, and {inputs[0]} holds training rows"
                    )
                page.save(cards.rows_card(export, folder, {}).encode(errors="replace"))
                return None

        datasets = held.enter_context(open_datasets(inputs, stated))
        rules = _common_rules(datasets)
        explorer = None if after is None else Explorer(required_rules(datasets), after)
        statistics = _count(datasets, rules, workers, progress, explorer)
        tally = statistics.tally
        runs = [run for dataset in datasets if dataset.manifest for run in dataset.manifest.runs]

        if picture:
            from connectgen.analysis.plot import draw

            if not tally.games:
                raise DataError("no game begins with those moves, so there is nothing to plot")
            draw(tally, rules, short(caption(tally, runs)), *picture)
        if card:
            page.save(cards.games_card(datasets, statistics, card).encode(errors="replace"))

    report = statistics.to_json(details=True) | opening_keys(runs, tally)
    if explorer:
        report["next_moves"] = explorer.next_moves()
    return Counted(report, statistics, rules, runs, explorer)


class Explorer:
    """An opening explorer: it finds the games that begin with a line, and how each move fared."""

    def __init__(self, rules: Rules, line: str) -> None:
        position = Positions(rules)
        read = Lines.of(rules, [line], position)
        if not read.valid[0]:
            raise UsageError(Argument("after"), f": {read.fault(0)}")
        self.rules = rules
        self.start = read.games.moves  # as hashes
        self.side = "XO"[position.records["side"][0]]  # who moves next
        self.counts: Counter[tuple[int, int]] = Counter()  # games, by next hash and result

    def matching(self, batch: Batch) -> Batch:
        """Return the games that begin with the line."""
        rows = np.flatnonzero(batch.plies >= len(self.start))
        for ply, move in enumerate(self.start):
            rows = rows[batch.moves.take(batch.offsets.take(rows) + ply) == move]
        return batch.take(rows)

    def add(self, matching: Batch) -> None:
        """Count the next move and the result of each of these games that goes on."""
        rows = np.flatnonzero(matching.plies > len(self.start))
        moves = matching.moves.take(matching.offsets.take(rows) + len(self.start)).astype(int)
        # Each pair is counted as one number. A result plus 1 runs from 0 to 3.
        for code, count in count_codes(4 * moves + matching.result.take(rows) + 1):
            self.counts[code // 4, code % 4 - 1] += count

    def next_moves(self) -> list[Report]:
        """Describe each next move, the most played first.

        Its score is the mover's, over the games that have a result, with a draw as half a win.
        """
        found = []
        for move in sorted({move for move, _ in self.counts}):
            x, o, drawn, other = (
                self.counts[move, each] for each in (X_WON, O_WON, DRAWN, NO_RESULT)
            )
            points = (x if self.side == "X" else o) + drawn / 2
            decided = x + o + drawn
            cell = self.rules.cell_of(move)
            found.append(
                {
                    "move": str(move) if cell is None else self.rules.move_name(cell),
                    "games": decided + other,
                    "x_wins": x,
                    "o_wins": o,
                    "draws": drawn,
                    "score": points / decided if decided else None,
                    "interval": interval(points, decided),
                }
            )
        return sorted(found, key=lambda each: -each["games"])


def _common_rules(datasets: Sequence[Dataset]) -> Rules | None:
    """Return the rules that the datasets share, or else None, with a warning if they differ."""
    known = [dataset for dataset in datasets if dataset.rules]
    if not known:
        return None
    with suppress(DataError):  # which is raised for different games or boards
        if not merged_manifest(known).mixed:
            return shared_rules(known)
    log.warning("the inputs have different rules, and are counted together")
    return None


def _count(
    datasets: Sequence[Dataset],
    rules: Rules | None,
    workers: int,
    progress: Progress,
    explorer: Explorer | None,
) -> Statistics:
    """Count every game or, with an `explorer`, those that it matches, which it counts too."""

    def placed() -> Iterator[tuple[Batch, int]]:
        """Yield each batch to count, with the number of games before it."""
        place = 0
        for stored in read_batches(datasets, workers, progress):
            batch = stored.batch
            if explorer:
                batch = explorer.matching(batch)
                explorer.add(batch)
            if len(batch):
                yield batch, place
            place += len(batch)

    statistics = Statistics(rules if all(dataset.rules for dataset in datasets) else None)
    for summary in map_on_threads(lambda task: summarise(*task), placed(), workers):
        statistics.add(summary)
    if not (statistics.tally.games or explorer):
        raise DataError("none of the games is left to count")
    return statistics
