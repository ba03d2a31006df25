"""Training rows from batches of games, made by workers and delivered in order."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any, NamedTuple

from connectgen.analysis.distinct import Seen
from connectgen.core.batch import Array, Batch
from connectgen.core.rows import Rows, row_bytes
from connectgen.core.stop import Stop
from connectgen.games.spec import Rules
from connectgen.parallel.choice import open_pool
from connectgen.parallel.pool import Job, Pool
from connectgen.parallel.threads import map_on_threads
from connectgen.players.interface import Player
from connectgen.players.registry import make_player, move_seconds, player_class, require_memory
from connectgen.storage.formats.row_files import RowForm
from connectgen.storage.formats.text.prompts import usual_template
from connectgen.storage.formats.text.tasks import TaskLayout
from connectgen.storage.reading.batches import FileBatch
from connectgen.training.answers import FILTERED
from connectgen.training.overlap import Overlap
from connectgen.training.picks import Picks, pick
from connectgen.training.recipe import WHOLE, Recipe
from connectgen.training.rows import make_rows

TASK_BYTES = 8 << 20  # if every game had the greatest length
TASK_SECONDS = 0.2
REPEATED, SEEN_EARLIER = "repeated rows", "held-out rows whose position is in an earlier part"
MANY_BYTES = 256 << 20  # of rows, which pay for starting processes

Task = FileBatch | Picks  # the latter where the parent has had to see the rows first

log = logging.getLogger(__name__)


class Made(NamedTuple):
    """What a task reports beside its rows."""

    games: int
    left_out: Counter[str]
    training: Array  # the fingerprints of the boards in each, for a split by game
    testing: Array


class RowStream:
    def __init__(self, recipe: Recipe, rules: Rules, columns: Iterable[str], workers: int) -> None:
        recipe.check(rules, columns)
        self.recipe, self.rules = recipe, rules
        self.workers = 1 if recipe.label and recipe.label.runs_users_code else workers
        self.games, self.left_out, self.overlap = 0, Counter[str](), Overlap()
        self.earlier: list[Seen] = []  # the positions of each part but the last: see `survey`
        require_memory(filter(None, [recipe.label]), rules, self.workers)
        with self.labeller(Stop()) as labeller:
            none = Batch.of([]).with_columns({*columns} & {"opening"}, {})
            self.like = make_rows(recipe, rules, pick(recipe, rules, none), labeller)
        template = recipe.template or usual_template(rules, recipe.question)
        tasks = TaskLayout(rules, template, recipe.kind == "chat") if recipe.is_text else None
        self.form = RowForm(recipe.padding, tasks)
        self.row_bytes = row_bytes(self.like) + (tasks.row_bytes if tasks else 0)

    @property
    def game_bytes(self) -> int:
        return self._rows_a_game * self._pick_bytes

    @property
    def _pick_bytes(self) -> int:
        return self.row_bytes * (len(self.rules.symmetries) if self.recipe.augment else 1)

    @property
    def game_seconds(self) -> float:
        label = self.recipe.label
        return self._rows_a_game * (move_seconds(label, self.rules) if label else 1e-9)

    @property
    def _rows_a_game(self) -> int:
        most = self.rules.max_plies
        return 1 if self.recipe.kind == "tokens" else min(most, self.recipe.sample or most)

    @property
    def task_size(self) -> int:
        size, label = TASK_SECONDS / self.game_seconds, self.recipe.label
        # Late positions are solved far sooner, and small tasks would then be mostly overhead. Which
        # rows --skip-unsolved leaves out depends on the tasks, so there they stay as they are.
        if label and player_class(label).is_exact and not self.recipe.skip_unsolved:
            size *= 1.5 ** min(max((self.recipe.min_ply or 0) - 10, 0), 12)
        if label:  # a network needs its batches filled
            size = max(size, player_class(label).games_at_once(label)[1] / self._rows_a_game)
        room = (
            TASK_BYTES // 3 if self.recipe.sample else TASK_BYTES
        )  # most games are a third of the longest
        return max(int(min(size, room / self.game_bytes)), 1)

    @contextmanager
    def labeller(self, stop: Stop) -> Iterator[Player | None]:
        if not self.recipe.label:
            yield None
            return
        with closing(make_player(self.recipe.label, self.rules, stop)) as player:
            yield player

    def sections(self, batches: Iterable[FileBatch], scale: int = 1) -> Iterator[FileBatch]:
        size = scale * self.task_size
        return (some for each in batches for some in each.sections(size))

    def survey(self, batches: Iterable[FileBatch]) -> None:
        """For `--split-by both`: a first pass, to find the positions that later parts must lack."""
        if self.recipe.split_by == "both":
            self.earlier = [Seen() for _ in self.recipe.shares[1:]]
            for picks in map_on_threads(self.picks, self.sections(batches), self.workers):
                for part, seen in enumerate(self.earlier):
                    seen.add(picks.boards[picks.split == part])

    def tasks(self, sections: Iterable[FileBatch]) -> Iterator[tuple[int, Task]]:
        """One for each section, with its number of games."""
        if not (self.recipe.unique or self.earlier or self.game_bytes > TASK_BYTES):
            yield from ((len(each.batch), each) for each in sections)
            return
        seen = Seen()
        picked = map_on_threads(lambda s: (len(s.batch), self.picks(s)), sections, self.workers)
        for games, picks in picked:
            for part, positions in enumerate(self.earlier):
                leaks = (picks.split > part) & positions.has(picks.boards)
                picks.left_out[SEEN_EARLIER] += int(leaks.sum())
                picks = picks.where(~leaks)
            if self.recipe.unique:
                new = seen.add(picks.identities)
                picks.left_out[REPEATED] += int((~new).sum())
                picks = picks.where(new)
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
            yield from ((0, each._replace(left_out=Counter())) for each in rest)  # type: ignore[union-attr]

    def picks(self, task: Task) -> Picks:
        if isinstance(task, Picks):
            return task
        task.require_valid()
        return pick(self.recipe, self.rules, task.batch)

    def rows(self, picks: Picks, part: int, labeller: Player | None) -> Rows:
        some = picks.where(picks.split == part) if self.recipe.shares != WHOLE else picks
        return make_rows(self.recipe, self.rules, some, labeller)

    def made(self, games: int, picks: Picks) -> Made:
        boards, parts = picks.boards, picks.split[: len(picks.boards)]
        last = len(self.recipe.shares) - 1
        return Made(games, picks.left_out, boards[parts == 0], boards[parts == last])

    def count(self, made: Made) -> None:
        self.games += made.games
        self.left_out += made.left_out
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
    ) -> Iterator[list[Any]]:
        """For each task, what `finish` makes of the rows of each share of the split.

        Give the number of `games`, or None if it is unknown, only if `finish` returns something
        small, such as encoded rows. Tasks are then twice as large, and may go to processes.
        """
        is_large = games == 0 or self.game_bytes > TASK_BYTES
        scale = 1 if is_large else 2
        with self.pool(partial(self._job, finish), games) as pool:
            for finished, made in pool.map(self._sliced(self.tasks(self.sections(batches, scale)))):
                self.count(made)
                yield finished

    @contextmanager
    def _job(self, finish: Callable[[Rows], Any], stop: Stop) -> Iterator[Callable[[Any], Any]]:
        def work(task: tuple[int, Task]) -> tuple[list[Any], Made]:
            picks, parts = self.picks(task[1]), range(len(self.recipe.shares))
            finished = [finish(self.rows(picks, part, labeller)) for part in parts]
            return finished, self.made(task[0], picks)

        with self.labeller(stop) as labeller:
            yield work

    def report(self) -> None:
        for what, count in self.left_out.items():
            level = logging.INFO if what in (REPEATED, SEEN_EARLIER, FILTERED) else logging.WARNING
            log.log(level, "Left out %s %s.", f"{count:,}", what)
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
