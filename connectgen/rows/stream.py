"""Training rows from batches of games, made by workers and delivered in order."""

import copy
import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from connectgen.analysis.distinct import Overlap, Seen
from connectgen.core.batch import Array, Batch
from connectgen.core.errors import DataError, Progress, log
from connectgen.core.rows import PADDING, Rows, count_rows, join_rows, row_bytes
from connectgen.core.stop import Stop
from connectgen.datasets.formats.row_files import RowForm
from connectgen.datasets.formats.text.prompts import usual_template
from connectgen.datasets.formats.text.tasks import TaskLayout
from connectgen.datasets.manifest import Manifest
from connectgen.datasets.reading.batches import FileBatch, merged_manifest
from connectgen.datasets.reading.datasets import Dataset
from connectgen.games.spec import Rules
from connectgen.parallel.pool import Job, Pool, open_pool
from connectgen.parallel.threads import map_on_threads
from connectgen.players.judge import Judge
from connectgen.players.registry import require_memory
from connectgen.rows.columns import make_rows
from connectgen.rows.labels import FILTERED, RESIGNED_ROWS, UNVALUED
from connectgen.rows.leaks import Leaks, find_leaks, survey_sections
from connectgen.rows.picks import Picks, pick
from connectgen.rows.recipe import WHOLE, Recipe
from connectgen.rows.shares import require_shares, short_sets

TASK_BYTES = 8 << 20  # if every game had the greatest length
TASK_SECONDS = 0.2
REPEATED = "repeated rows"
SEEN_EARLIER = "held-out rows whose position is in an earlier part"
MANY_BYTES = 256 << 20  # of rows, which pay for starting processes

Task = FileBatch | Picks  # the latter where the parent has had to see the rows first


class Made(NamedTuple):
    """What a task reports beside its rows."""

    games: int
    left_out: Counter[str]
    chances: Counter[float]
    training: Array  # the fingerprints of the boards in each, for a split by game
    testing: Array


class RowStream:
    def __init__(self, recipe: Recipe, rules: Rules, columns: Iterable[str], workers: int) -> None:
        recipe.check(rules, columns)
        recipe = replace(recipe, label=recipe.label and recipe.label.for_rules(rules))
        self.recipe = recipe
        self.rules = rules
        self.workers = 1 if recipe.label and recipe.label.runs_users_code else workers
        self.games = 0
        self.left_out = Counter[str]()
        self.overlap = Overlap()
        self.chances = Counter[float]()
        self.leaks: Leaks | None = None
        require_memory(filter(None, [recipe.label]), rules, self.workers)
        self._none = pick(recipe, rules, Batch.of([]).with_columns({*columns} & {"opening"}, {}))
        self._valued: bool | None = None  # whether the label gives a `value` column
        with self.labeller(Stop()) as labeller:  # which refuses one that cannot play
            widest = make_rows(recipe, rules, self._none, labeller, not recipe.is_text)
        template = recipe.template or usual_template(rules, recipe.question)
        tasks = TaskLayout(rules, template, recipe.kind == "chat") if recipe.is_text else None
        self.form = RowForm(0 if recipe.vocab else PADDING, tasks)
        self.row_bytes = row_bytes(widest) + (tasks.row_bytes if tasks else 0)

    @cached_property
    def like(self) -> Rows:
        """The columns, with no rows."""
        with self.labeller(Stop()) as labeller:
            return self.rows(self._none, 0, labeller)

    @property
    def game_bytes(self) -> int:
        return self.rows_a_game * self._pick_bytes

    @property
    def _pick_bytes(self) -> int:
        return self.row_bytes * (len(self.rules.symmetries) if self.recipe.augment else 1)

    @property
    def game_seconds(self) -> float:
        label = self.recipe.label
        return self.rows_a_game * (label.kind.move_seconds(label, self.rules) if label else 1e-9)

    @property
    def rows_a_game(self) -> int:
        most = self.rules.max_plies
        return 1 if self.recipe.kind == "tokens" else min(most, self.recipe.sample or most)

    @property
    def task_size(self) -> int:
        size = TASK_SECONDS / self.game_seconds
        label = self.recipe.label
        # Late positions are solved far sooner, and small tasks would then be mostly overhead. Which
        # rows --skip-unsolved leaves out depends on the tasks, so there they stay as they are.
        if label and label.kind.is_exact and not self.recipe.skip_unsolved:
            size *= 1.5 ** min(max((self.recipe.min_ply or 0) - 10, 0), 12)
        if label:  # a network needs its batches filled
            size = max(size, label.kind.games_at_once(label)[1] / self.rows_a_game)
        room = TASK_BYTES // (3 if self.recipe.sample else 1)  # most games are a third of the most
        return max(int(min(size, room / self.game_bytes)), 1)

    def labeller(self, stop: Stop) -> AbstractContextManager[Judge | None]:
        label = self.recipe.label
        seed = self.recipe.seed
        skips = self.recipe.skip_unsolved
        return closing(Judge(label, self.rules, stop, seed, skips)) if label else nullcontext()

    def sections(self, batches: Iterable[FileBatch], scale: int = 1) -> Iterator[FileBatch]:
        size = scale * self.task_size
        return (some for each in batches for some in each.sections(size))

    def survey(self, datasets: Sequence[Dataset], progress: Progress) -> None:
        """Read the games beforehand, if the split needs that."""
        if self.recipe.split_by == "both":
            self.leaks = find_leaks(self.recipe, self.rules, datasets, self.workers, progress)
        if self.recipe.shares != WHOLE:
            self._try_split(datasets)

    def _try_split(self, datasets: Sequence[Dataset]) -> None:
        """Refuse a set that is too small before any row is labelled or written.

        This reads only until every set looks large enough. `require_some` has the last word.
        """
        recipe = self.recipe
        counts = np.zeros(len(recipe.shares), np.int64)
        games = 0
        sections = survey_sections(self.rules, datasets, self.workers)
        for size, task in self.tasks(sections, picked=True):
            games += size
            counts += np.bincount(self.picks(task).split, minlength=len(counts))
            short = short_sets(recipe, counts.tolist())
            if recipe.has_filters or recipe.skip_unsolved:  # the labels may yet even the sets out
                short = [place for place in short if not counts[place]]
            if counts.any() and not short:
                return
        require_shares(recipe, counts.tolist(), games, self.leaks)

    def require_some(self, counts: Sequence[int]) -> None:
        """Refuse an export with too few rows. `counts` are those that were made, by share."""
        require_shares(self.recipe, counts, self.games, self.leaks)
        if not any(counts) and self.left_out:
            causes = " and ".join(f"{n:,} {what}" for what, n in self.left_out.items())
            raise DataError(f"no rows are left to export, after leaving out {causes}")

    def for_other_machines(self) -> "RowStream":
        """Without all that it has seen, which is large. Its tasks must be `picked` here."""
        light = copy.copy(self)
        light.like = self.like
        light.leaks = None
        light.overlap = Overlap()
        light.left_out = Counter()
        light.chances = Counter()
        return light

    def tasks(
        self, sections: Iterable[FileBatch], shard: tuple[int, int] = (1, 1), picked: bool = False
    ) -> Iterator[tuple[int, Task]]:
        """One for each section, with its number of games. A `shard` is of the unique rows."""
        if not (picked or self.recipe.unique or self.game_bytes > TASK_BYTES):
            yield from ((len(each.batch), each) for each in sections)
            return
        seen = Seen()
        for games, picks in map_on_threads(
            lambda s: (len(s.batch), self.picks(s)), sections, self.workers
        ):
            if self.recipe.unique:
                new = seen.add(picks.identities)
                picks.left_out[REPEATED] += int((~new).sum())
                picks = picks.where(new & (picks.identities // 2 % shard[1] == shard[0] - 1))
            yield games, picks

    def slices(self, picks: Picks) -> list[Picks]:
        """Runs of rows that fit a task's memory, which one long game on a large board may not."""
        size = max(TASK_BYTES // self._pick_bytes, 1)
        if self.game_bytes <= TASK_BYTES or len(picks.games) <= size:
            return [picks]
        return [picks.where(slice(at, at + size)) for at in range(0, len(picks.games), size)]

    def _sliced(self, tasks: Iterable[tuple[int, Task]]) -> Iterator[tuple[int, Task]]:
        for games, task in tasks:
            first, *rest = self.slices(task) if isinstance(task, Picks) else [task]
            yield games, first
            yield from ((0, each._replace(left_out=Counter(), chances=Counter())) for each in rest)  # type: ignore[union-attr]

    def picks(self, task: Task) -> Picks:
        if isinstance(task, Picks):
            return task
        if not self.leaks:
            task.require_valid()
            return pick(self.recipe, self.rules, task.batch)
        picks = pick(self.recipe, self.rules, task.batch, boards_from=1)  # `survey` checked them
        leaks = self.leaks.among(picks)
        picks.left_out[SEEN_EARLIER] += int(leaks.sum())
        return picks.where(~leaks)

    def rows(self, picks: Picks, part: int, labeller: Judge | None) -> Rows:
        some = picks.where(picks.split == part) if self.recipe.shares != WHOLE else picks
        if self._valued is None:
            self._valued = bool(
                labeller and not self.recipe.is_text and labeller.player.has_opinion()
            )
        return make_rows(self.recipe, self.rules, some, labeller, self._valued)

    def made(self, games: int, picks: Picks) -> Made:
        training = testing = picks.boards[:0]
        if self.recipe.split_by == "game":
            training = picks.boards_in(0)
            testing = picks.boards_in(len(self.recipe.shares) - 1)
        return Made(games, picks.left_out, picks.chances, training, testing)

    def without_fingerprints(self, picks: Picks) -> Picks:
        """Count the overlap of these picks here, so that no fingerprint travels to a worker."""
        self.count(self.made(0, picks)._replace(left_out=Counter(), chances=Counter()))
        none = picks.boards[:0]
        return picks._replace(identities=none, boards=none, next_boards=none)

    def count(self, made: Made) -> None:
        self.games += made.games
        self.left_out += made.left_out
        self.chances += made.chances
        if self.recipe.shares != WHOLE and self.recipe.split_by == "game":
            self.overlap.add(made.training, made.testing)

    def pool(self, job: Job, games: int | None) -> Pool:
        """Processes, if they pay for so many games, since making rows often needs the GIL."""
        is_large = games is None or games * self.game_bytes > MANY_BYTES
        return open_pool(job, self.workers, is_large and self.workers > 1 and not self.recipe.label)

    def stream(
        self,
        batches: Iterable[FileBatch],
        finish: Callable[[Rows], Any] = dict,
        games: int | None = 0,
        shard: tuple[int, int] = (1, 1),
    ) -> Iterator[list[Any]]:
        """For each task, what `finish` makes of the rows of each share of the split.

        Give the number of `games`, or None if it is unknown, only if `finish` returns something
        small, such as encoded rows. Tasks are then twice as large, and may go to processes.
        """
        is_large = games == 0 or self.game_bytes > TASK_BYTES
        scale = 1 if is_large else 2
        with self.pool(partial(self._job, finish), games) as pool:
            tasks = self.tasks(self.sections(batches, scale), shard)
            for finished, made in pool.map(self._sliced(tasks)):
                self.count(made)
                yield finished

    @contextmanager
    def _job(self, finish: Callable[[Rows], Any], stop: Stop) -> Iterator[Callable[[Any], Any]]:
        def work(task: tuple[int, Task]) -> tuple[list[Any], Made]:
            picks = self.picks(task[1])
            parts = range(len(self.recipe.shares))
            finished = [finish(self.rows(picks, part, labeller)) for part in parts]
            return finished, self.made(task[0], picks)

        with self.labeller(stop) as labeller:
            yield work

    def report(self) -> None:
        if tasks := self.chances.total():
            chance = sum(each * count for each, count in self.chances.items()) / tasks
            log.info("A random legal move is right in %s of these tasks.", f"{chance:.1%}")
        for what, count in self.left_out.items():
            level = logging.INFO if what in (REPEATED, SEEN_EARLIER, FILTERED) else logging.WARNING
            words = "%s %s." if what in (UNVALUED, RESIGNED_ROWS) else "Left out %s %s."
            log.log(level, words, f"{count:,}", what)
        if (share := self.overlap.share()) is not None and share:
            log.info(
                "%s of the test positions are in the training set too, or their mirror images are. "
                "--split-by both keeps them apart.",
                f"{share:.1%}",
            )
        if self.recipe.split_by == "position":
            log.warning(
                "--split-by position puts rows of one game in several parts, so a game's result "
                "leaks, and test scores for outcome, margin or ownership will be too high. "
                "--split-by both has no such leak."
            )


GROUP_BYTES = 8 << 20


def export_manifest(datasets: Sequence[Dataset], recipe: Recipe, **more: Any) -> Manifest:
    options = recipe.to_json() | ({"skip-invalid": True} if datasets[0].skip_invalid else {})
    manifest = merged_manifest(datasets)
    return replace(manifest, count=max(manifest.count, 0), export={"options": options, **more})


def in_groups(pieces: Iterable[tuple[int, Rows]], bytes_a_row: int) -> Iterator[tuple[int, Rows]]:
    """Each share's rows, gathered until they are worth a row group."""
    waiting: dict[int, list[Rows]] = defaultdict(list)
    sizes: Counter[int] = Counter()
    for part, rows in pieces:
        if count_rows(rows):
            waiting[part].append(rows)
            sizes[part] += count_rows(rows) * bytes_a_row
        if sizes[part] >= GROUP_BYTES // 2:
            del sizes[part]
            yield part, join_rows(waiting.pop(part))
    yield from ((part, join_rows(rest)) for part, rest in waiting.items())
