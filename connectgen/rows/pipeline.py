"""The one loop that makes rows on workers, and delivers them in order.

The games are cut into sections, and a task is one or more of those. A worker picks a task's rows,
and hands them to the sink's `Store` function, which makes and encodes or writes them. What that
returns goes back to the parent, with the counts.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from connectgen.analysis.distinct import Seen
from connectgen.core.rows import Rows, count_rows, join_rows
from connectgen.core.stop import Stop
from connectgen.datasets.folders.scratch import StoredTask
from connectgen.datasets.reading.batches import FileBatch
from connectgen.parallel.pool import Job, Pool, open_pool
from connectgen.parallel.threads import map_on_threads
from connectgen.players.judge import Judge
from connectgen.rows.counts import REPEATED, Counts, Totals
from connectgen.rows.maker import RowMaker, Section, open_judge
from connectgen.rows.picks import Picks
from connectgen.rows.recipe import Recipe

MANY_BYTES = 256 << 20  # making more rows than this pays for starting processes
GROUP_BYTES = 4 << 20  # rows of this size are worth a Parquet row group
EVERY_SHARD = (1, 1)  # a shard is (k, n), for the kth of n runs that share the work


class Task(NamedTuple):
    """The work that goes to a worker at once."""

    sections: list[Section]
    part: int = 0  # in an export to a folder, the number of the part that it fills


@dataclass
class Picked:
    """A task on its worker, with its rows picked. They are made only if the sink asks for them."""

    maker: RowMaker
    judge: Judge | None
    stop: Stop
    part: int
    sections: list[Picks]

    def rows(self, share: int) -> Iterator[Rows]:
        """Yield one share's rows a few megabytes at a time, and add to each section's counts."""
        for picks in self.sections:
            for some in self.maker.slices(picks):
                self.stop.check()
                rows, counts = self.maker.rows(some, share, self.judge)
                picks.counts.left_out.update(counts.left_out)
                picks.counts.chances.update(counts.chances)
                yield rows


# A sink's work on a worker. Its second argument is the folder to write in, if there is one.
Store = Callable[[Picked, Any], Any]


@dataclass(frozen=True)
class RowJob:
    """What every worker does. It takes a task and any folder, and returns the output and counts."""

    maker: RowMaker
    store: Store

    @contextmanager
    def __call__(self, stop: Stop) -> Iterator[Callable[[Any], Any]]:
        with open_judge(self.maker.recipe, self.maker.rules, stop) as judge:
            yield lambda work: self._run(judge, stop, *work)

    def _run(
        self, judge: Judge | None, stop: Stop, task: Task | StoredTask, place: Path | None
    ) -> tuple[Any, list[Counts]]:
        """Do one task."""
        sections, part = task.load() if isinstance(task, StoredTask) else task
        picked = Picked(self.maker, judge, stop, part, list(map(self.maker.picks, sections)))
        output = self.store(picked, place)
        recipe = self.maker.recipe
        return output, [
            replace(picks.counts, boards=boards_to_compare(recipe, picks))
            for picks in picked.sections
        ]


def boards_to_compare(recipe: Recipe, picks: Picks) -> Any:
    """Return the training boards and the test boards, if the split lets them overlap."""
    if recipe.is_split and recipe.split_by == "game":
        return picks.boards_in(0), picks.boards_in(len(recipe.shares) - 1)
    return None


def run(pool: Pool, tasks: Iterable[Any], totals: Totals) -> Iterator[Any]:
    """Yield the output of each task of a `RowJob`, in order, and add its counts to the totals."""
    for output, counts in pool.map(tasks):
        for each in counts:
            totals.add(each)
        yield output


def local_pool(job: Job, maker: RowMaker, games: int | None) -> Pool:
    """Return processes if they pay for so many games, or else threads. None is an unknown number.

    Making and encoding rows often needs the GIL. A label's search does not, so threads serve it.
    """
    is_large = games is None or games * maker.game_bytes > MANY_BYTES
    return open_pool(job, maker.workers, is_large and maker.workers > 1 and not maker.recipe.label)


def cut(batches: Iterable[FileBatch], size: int) -> Iterator[FileBatch]:
    """Yield the games in sections of at most `size`."""
    for batch in batches:
        yield from batch.sections(size)


def picked_here(
    maker: RowMaker, sections: Iterable[FileBatch], shard: tuple[int, int] = EVERY_SHARD
) -> Iterator[Picks]:
    """Pick each section's rows in the parent, which alone can tell the repeats.

    If the rows are to be unique, it drops those, and keeps only one `shard` of the rest.
    """
    number, shards = shard
    seen = Seen()
    for picks in map_on_threads(maker.picks, sections, maker.workers):
        if maker.recipe.unique:
            is_new = seen.add(picks.identities)
            picks.counts.leave_out(REPEATED, ~is_new)
            is_own = (picks.identities >> 1) % shards == number - 1  # the last bit may be the side
            picks = picks.where(is_new & is_own)
        yield picks


def prepared(
    maker: RowMaker, sections: Iterable[FileBatch], shard: tuple[int, int] = EVERY_SHARD
) -> Iterable[Section]:
    """Return the sections for the workers: already picked, if the parent must see their rows."""
    if maker.recipe.unique or maker.has_huge_games:
        return picked_here(maker, sections, shard)
    return sections


def small_tasks(maker: RowMaker, sections: Iterable[Section]) -> Iterator[tuple[Task, None]]:
    """Yield work for `in_memory`: a task for each section, or for each slice of a huge one."""
    for section in sections:
        pieces = maker.slices(section) if isinstance(section, Picks) else [section]
        for piece in pieces:
            yield Task([piece]), None


def in_memory(maker: RowMaker, encode: Callable[[Rows], Any] = dict) -> RowJob:
    """Return the job that gives back, for each share of a task, what `encode` makes of its rows."""
    return RowJob(maker, partial(_encode_shares, encode))


def _encode_shares(encode: Callable[[Rows], Any], picked: Picked, place: None) -> list[Any]:
    """Make and encode the rows of each share."""
    shares = range(len(picked.maker.recipe.shares))
    return [encode(join_rows(list(picked.rows(share)))) for share in shares]


def stream_rows(
    maker: RowMaker,
    batches: Iterable[FileBatch],
    totals: Totals,
    shard: tuple[int, int] = EVERY_SHARD,
) -> Iterator[list[Rows]]:
    """Yield the rows of each task, by share. Threads make them, since they are costly to send."""
    sections = prepared(maker, cut(batches, maker.section_size), shard)
    with open_pool(in_memory(maker), maker.workers, wants_processes=False) as pool:
        yield from run(pool, small_tasks(maker, sections), totals)


def in_groups(pieces: Iterable[tuple[int, Rows]], bytes_a_row: int) -> Iterator[tuple[int, Rows]]:
    """Gather each share's rows until they are worth a row group. A piece is a share and rows."""
    waiting: dict[int, list[Rows]] = defaultdict(list)
    sizes: Counter[int] = Counter()
    for share, rows in pieces:
        if count_rows(rows):
            waiting[share].append(rows)
            sizes[share] += count_rows(rows) * bytes_a_row
        if sizes[share] >= GROUP_BYTES:
            del sizes[share]
            yield share, join_rows(waiting.pop(share))
    for share, rest in waiting.items():
        yield share, join_rows(rest)
