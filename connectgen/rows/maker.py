"""The maker of rows. It holds no state, so any worker may have a copy.

Rows are *picked* first, as games and plies (see `picks.py`), and only then made. The recipe's
*label* is the player that judges them. A *share* is one set of a split, such as the test set.

The maker also sizes the work. A *section* is the games whose rows a worker makes in one go.
Sizes follow from the recipe and the rules alone, never from a clock or the number of workers, so
that an export's bytes are the same everywhere.
"""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property

from connectgen.core.batch import Batch
from connectgen.core.errors import Argument, inform
from connectgen.core.rows import Rows, row_bytes
from connectgen.core.stop import Stop
from connectgen.datasets.formats.row_files import RowForm
from connectgen.datasets.reading.batches import FileBatch
from connectgen.games.spec import Rules
from connectgen.players.judge import Judge
from connectgen.players.registry import require_memory
from connectgen.players.spec import parse_player
from connectgen.rows.counts import SEEN_EARLIER, Counts
from connectgen.rows.images import GRIDS, with_images
from connectgen.rows.kinds import KIND_CLASSES
from connectgen.rows.kinds.interface import Kind
from connectgen.rows.leaks import Leaks
from connectgen.rows.picks import Picks, pick
from connectgen.rows.recipe import Recipe

SECTION_BYTES = 8 << 20  # of a section's rows, if every game had the greatest length
SECTION_SECONDS = 0.2
UNLABELLED_ROW_SECONDS = 1e-9  # so little that memory alone decides the size
# An exact solver gets about this much faster with each ply, between the two plies below.
_SPEED_UP_A_PLY = 1.5
_FIRST_FASTER_PLY = 10
_LAST_FASTER_PLY = 22
USUAL_LENGTH = 3  # the longest possible game is taken to be this many times as long as a usual one

# A section's games, or their picks if the parent process has already had to choose the rows.
Section = FileBatch | Picks


@dataclass(frozen=True)
class RowMaker:
    """Picks and makes the rows of one recipe. Get one from `RowMaker.create`."""

    recipe: Recipe
    rules: Rules
    kind: Kind
    workers: int  # how many may make rows at once
    no_picks: Picks  # from which the columns can be made, with no rows
    form: RowForm
    row_bytes: int  # the most that one row takes in memory
    leaks: Leaks | None = None  # for a split by both game and position: the held-out rows to drop

    @classmethod
    def create(
        cls, recipe: Recipe, rules: Rules, columns: Iterable[str], workers: int
    ) -> "RowMaker":
        """Check the recipe, and try its label. `columns` are the optional ones of the games."""
        recipe.check(rules, columns)
        if recipe.kind == "positions" and rules.state_planes and "planes" not in recipe.extras:
            hidden = ", ".join(rules.state_planes)
            planes = Argument("extra", "planes")
            inform(f"In {rules}, the board does not show all: ", planes, f" adds {hidden}.")
        if recipe.label:
            label = parse_player(recipe.label, rules)
            recipe = replace(recipe, label=label)
            if label.runs_users_code:
                workers = 1
            require_memory([label], rules, workers)

        # Making no rows shows their columns, and refuses a label that cannot play this game.
        none = pick(recipe, rules, Batch.of([]).with_columns({*columns} & {"opening"}, {}))
        kind = KIND_CLASSES[recipe.kind](recipe, rules, has_value=True)
        with open_judge(recipe, rules, Stop()) as judge:
            widest, _ = make_rows(kind, none, judge)
        form = kind.form()
        size = row_bytes(widest)
        if form.tasks:
            size += form.tasks.row_bytes
        return cls(recipe, rules, kind, workers, none, form, size)

    @cached_property
    def like(self) -> Rows:
        """The columns, with no rows."""
        with open_judge(self.recipe, self.rules, Stop()) as judge:
            return self.rows(self.no_picks, 0, judge)[0]

    def picks(self, section: Section) -> Picks:
        """Check a section's games and choose its rows, unless that is done already."""
        if isinstance(section, Picks):
            return section
        if not self.leaks:
            section.require_valid()
            return pick(self.recipe, self.rules, section.batch)
        # Finding the leaks has checked the games already. Share 0, for training, loses no rows.
        picks = pick(self.recipe, self.rules, section.batch, boards_from=1)
        leaks = self.leaks.among(picks)
        picks.counts.leave_out(SEEN_EARLIER, leaks)
        return picks.where(~leaks)

    def rows(self, picks: Picks, share: int, judge: Judge | None) -> tuple[Rows, Counts]:
        """Return the rows of one share of the picks, and the counts of their labelling."""
        if self.recipe.is_split:
            picks = picks.where(picks.split == share)
        kind = self.kind
        # Asked only now, so that a user's function is called on no thread but the worker's.
        if judge and not self.recipe.is_text:
            kind = replace(kind, has_value=judge.gives_values)
        return make_rows(kind, picks, judge)

    @property
    def pick_bytes(self) -> int:
        """The memory for one row, with any rotations and mirror images that are added."""
        return self.row_bytes * (len(self.rules.symmetries) if self.recipe.augment else 1)

    @property
    def game_bytes(self) -> int:
        """The memory for the rows of the longest game."""
        return self.kind.rows_a_game * self.pick_bytes

    @property
    def game_seconds(self) -> float:
        """A rough time for the rows of the longest game."""
        label = self.recipe.label
        seconds = label.kind.move_seconds(label, self.rules) if label else UNLABELLED_ROW_SECONDS
        return self.kind.rows_a_game * seconds

    @property
    def section_size(self) -> int:
        """The number of games in a section."""
        recipe = self.recipe
        size = SECTION_SECONDS / self.game_seconds
        if label := recipe.label:
            # Small sections of late positions would be mostly overhead. But which rows are too
            # hard to solve depends on the sections, so where those are skipped the size is fixed.
            if label.kind.is_exact and not recipe.skip_unsolved:
                ply = min(recipe.min_ply or 0, _LAST_FASTER_PLY)
                size *= _SPEED_UP_A_PLY ** max(ply - _FIRST_FASTER_PLY, 0)
            _, full_batch = label.kind.games_at_once(label)  # which a network needs
            size = max(size, full_batch / self.kind.rows_a_game)
        # The limit counts on most games being short. But even a short game fills its `sample`.
        room = SECTION_BYTES // USUAL_LENGTH if recipe.sample else SECTION_BYTES
        return max(int(min(size, room / (self.kind.growth * self.game_bytes))), 1)

    @property
    def has_huge_games(self) -> bool:
        """Whether the rows of one game may not fit a section's memory, as on a large board."""
        return self.game_bytes > SECTION_BYTES

    def slices(self, picks: Picks) -> Iterator[Picks]:
        """Cut the picks into runs of rows that fit in memory. The first keeps the counts."""
        size = max(SECTION_BYTES // self.pick_bytes, 1)
        if not self.has_huge_games:
            yield picks
            return
        yield picks.where(slice(size))
        for start in range(size, len(picks.games), size):
            yield picks.where(slice(start, start + size))._replace(counts=Counts())


def open_judge(recipe: Recipe, rules: Rules, stop: Stop) -> AbstractContextManager[Judge | None]:
    """Start the player that labels the rows, if there is one. Each worker needs its own."""
    if not recipe.label:
        return nullcontext()
    return closing(Judge(recipe.label, rules, stop, recipe.seed, recipe.skip_unsolved))


def make_rows(kind: Kind, picks: Picks, judge: Judge | None) -> tuple[Rows, Counts]:
    """Return the finished rows of these picks, and the counts of their labelling."""
    rules = kind.rules
    counts = Counts()
    rows = kind.columns(picks, judge, counts)
    if kind.recipe.augment:
        rows = with_images(rules, rows, kind.recipe.unique)
    for name in rows.keys() & GRIDS:
        rows[name] = rows[name].reshape(*rows[name].shape[:-1], rules.rows, rules.columns)
    return kind.finished(rows), counts
