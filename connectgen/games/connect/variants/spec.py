"""The options `wrap`, `stones` and `captures`, and all that they change in the plain game's spec.

With none of them set, every member gives the plain game's answer. No numba is imported here.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from connectgen.core.endings import new_ending
from connectgen.core.errors import Argument, UsageError
from connectgen.games.connect.plain_spec import PlainRules
from connectgen.games.spec import Costs, Option, Teaching, check_choice, check_range

if TYPE_CHECKING:
    from connectgen.core.batch import Array
    from connectgen.games.interface import Game
    from connectgen.games.outcomes import QuickReplay, Shortcut, Solver
    from connectgen.games.patterns import Expertise
    from connectgen.games.playing.playthrough import Playthrough

CAPTURES = new_ending("captures")  # a side has captured enough pairs
MOST_CAPTURES = 20
CAPTURE_SPAN = 4  # the cells of a capture: the new stone, the pair, and the stone beyond it

# Steps right and down: along a row, a column, a falling diagonal and a rising one.
DIRECTIONS = ((1, 0), (0, 1), (1, 1), (-1, 1))

# What a network from `train net` is shown besides. `features.py` marks them in this order.
HINTS = (
    "own lines a turn short",
    "opponent's lines a turn short",
    "own captures",
    "opponent's captures",
    "good cells",
    "very good cells",
)


@dataclass(frozen=True)
class VariantRules(PlainRules):
    """The rules of connect-N, with the options of its variants."""

    options: ClassVar[tuple[Option, ...]] = (
        *PlainRules.options,
        Option("wrap", bool, "connect: lines go on across the edges.", is_variant=True),
        Option("stones", int, "connect: stones a turn, after the first.", "N", is_variant=True),
        Option("captures", int, "connect: N captured pairs win too.", "N", is_variant=True),
    )

    wrap: bool = False  # lines go on across the edges; under gravity, across the sides only
    stones: int = 1  # in each turn but the first, which has one
    captures: int = 0  # the number of captured pairs that wins, or 0 if nothing is captured

    def __post_init__(self) -> None:
        """Refuse what the plain game refuses, and options that make no sense together."""
        super().__post_init__()
        check_choice((Argument("wrap"),), self.wrap, True, False)
        # With a whole line's worth of stones, O would win in its first turn.
        name = (Argument("stones"), f" with {self.connect} in a row")
        check_range(name, self.stones, 1, self.connect - 1)
        check_range((Argument("captures"),), self.captures, 0, MOST_CAPTURES)
        if self.captures:
            self._check_captures()

    def _check_captures(self) -> None:
        """Refuse a board on which captures cannot happen, or would be ill defined."""
        captures = Argument("captures")
        if self.gravity:
            raise UsageError(
                captures, " cannot go with ", Argument("gravity"), ": pieces would hang in the air"
            )
        if max(self.columns, self.rows) < CAPTURE_SPAN:
            raise UsageError(captures, f" needs a board with {CAPTURE_SPAN} cells in a line")
        if self.wrap and min(self.columns, self.rows) <= CAPTURE_SPAN:
            raise UsageError(
                captures,
                " with ",
                Argument("wrap"),
                f" needs {CAPTURE_SPAN + 1} cells a side, so that no two pairs share a stone",
            )

    @property
    def is_plain(self) -> bool:
        """Whether none of the three options is set."""
        return not self.wrap and self.stones == 1 and not self.captures

    def build(self) -> "Game":
        """Return the plain game's engine, or the one that plays all the variants."""
        if self.is_plain:
            return super().build()
        from connectgen.games.connect.variants.engine import build

        return build(self)

    # The rules.

    @property
    def alternates(self) -> bool:  # type: ignore[override]
        """Whether every turn is one ply."""
        return self.stones == 1

    @property
    def max_plies(self) -> int:
        """The longest game: a full board, after each side has captured all but its last pair."""
        return self.cells + 2 * 2 * max(self.captures - 1, 0)

    def turn_of(self, ply: int) -> int:
        """Return the number of the turn that has this ply. Both count from 0, so X's are even."""
        return (ply + self.stones - 1) // self.stones

    def neighbour(self, cell: int, right: int, down: int) -> int | None:
        """Return the cell that is one step from another, or None if the step leaves the board."""
        row, column = divmod(cell, self.columns)
        row += down
        column += right
        if self.wrap:
            column %= self.columns
            if not self.gravity:
                row %= self.rows
        is_on_board = 0 <= column < self.columns and 0 <= row < self.rows
        return row * self.columns + column if is_on_board else None

    @property
    def takes_boards(self) -> bool:  # type: ignore[override]
        """Whether a board says all that matters. It does not show the captures so far."""
        return not self.captures

    def why_no_position(self, board: "Array", side: int) -> str:
        """Say why a board cannot be set up, or return "" if it can.

        In turns of several stones, only the number of stones shows how many are still to place.
        """
        if self.stones > 1:
            placed = int((board != 0).sum())
            by_o = sum(self.turn_of(ply) % 2 for ply in range(placed))
            mover = self.turn_of(placed) % 2
            if (board < 0).sum() != by_o or side != mover:
                return (
                    f"with {self.stones} stones a turn, a board of {placed} stones must have "
                    f"{placed - by_o} of X's and {by_o} of O's, and {'XO'[mover]} to move"
                )
        return super().why_no_position(board, side)

    # All that has the plain rules built in is withheld from a variant.

    def solver(self) -> "Solver | None":
        """Return the plain game's own solver, if it has one."""
        return super().solver() if self.is_plain else None

    def expertise(self) -> "Expertise | None":
        """Return what `master` knows of the plain game."""
        return super().expertise() if self.is_plain else None

    def shortcut(self, skill: int) -> "Shortcut | None":
        """Return the plain game's faster loop for this skill, if it has one."""
        return super().shortcut(skill) if self.is_plain else None

    def quick_replay(self) -> "QuickReplay | None":
        """Return the plain game's faster way to check recorded games, if it has one."""
        return super().quick_replay() if self.is_plain else None

    @property
    def gomocup_rule(self) -> int | None:
        """The Gomocup protocol's number for these rules. It has none for a variant."""
        return super().gomocup_rule if self.is_plain else None

    @property
    def line_length(self) -> int | None:
        """K, for feature tables and clipboard strings, which cannot state a variant's rules."""
        return super().line_length if self.is_plain else None

    @property
    def varied_skills(self) -> int:
        """The highest skill that needs no random opening. A variant has fewer equal moves."""
        return super().varied_skills if self.is_plain else 3

    @property
    def costs(self) -> Costs:
        """Rough seconds for a move, by which work is planned."""
        if self.is_plain:
            return super().costs
        return Costs(random_move=2e-8, scored_move=3e-7, playout_move=2e-8)

    # What is not on the board, for networks and for prompts.

    @property
    def own_planes(self) -> tuple[str, ...]:  # type: ignore[override]
        """The plain game's planes, and then the `state_planes`."""
        return (*super().own_planes, *self.state_planes)

    @property
    def state_planes(self) -> Sequence[str]:
        """Planes that are all ones or all zeros. A count of n sets the first n of its planes."""
        return [
            *(f"more stones, {count}" for count in range(1, self.stones)),
            *(f"own pairs, {count}" for count in range(1, self.captures)),
            *(f"opponent's pairs, {count}" for count in range(1, self.captures)),
        ]

    def describe_state(self, side: int, marked: Mapping[str, Sequence[int]]) -> str:
        """Return sentences on the captures so far, and on the stones left in this turn."""

        def count(what: str) -> int:
            """Return how many of the planes of one count are set."""
            return sum(bool(cells) for name, cells in marked.items() if name.startswith(what))

        pairs = [count("own pairs"), count("opponent's pairs")]
        return self._state_words(side, 1 + count("more stones"), pairs[::-1] if side else pairs)

    def caption(self, game: "Playthrough") -> str:
        """Return the words under the drawn board: the captures, and the stones left in the turn."""
        if self.is_plain:
            return super().caption(game)
        left = 0 if game.end else int(game.record["left"])
        return self._state_words(game.side, left, game.record["pairs"].tolist())

    def _state_words(self, side: int, left: int, pairs: Sequence[int]) -> str:
        """Say that X and O have captured these pairs, and `side` has `left` stones to place."""
        sentences = []
        if self.captures:
            sentences.append(f"Pairs captured: {pairs[0]} by X and {pairs[1]} by O.")
        if self.stones > 1 and left:
            stones = "1 stone" if left == 1 else f"{left} stones"
            sentences.append(f"{'XO'[side]} has {stones} to place in this turn.")
        return " ".join(sentences)

    @property
    def teaching(self) -> Teaching:
        """The settings for a network. Hints let it see across an edge, as convolutions cannot."""
        return super().teaching if self.is_plain else Teaching(HINTS)

    # Words and pictures.

    def __str__(self) -> str:
        """Describe the rules in a few words, for people."""
        words = [super().__str__()]
        if self.wrap:
            words.append("wrap")
        if self.stones > 1:
            words.append(f"{self.stones} stones a turn")
        if self.captures:
            words.append(f"captures to {self.captures}")
        return ", ".join(words)

    def file_words(self) -> list[object]:
        """Return the parts of a default file name. Those that are False are left out."""
        return [
            *super().file_words(),
            self.wrap and "wrap",
            self.stones > 1 and f"stones{self.stones}",
            self.captures > 0 and f"captures{self.captures}",
        ]

    def summary(self) -> str:
        """Return the rules in words, for a language model's prompt."""
        sentences = [super().summary()]
        if self.stones > 1:
            sentences.append(
                f"X's first turn is one move. After that, each turn is {self.stones} moves in a "
                "row by the same side, made one at a time."
            )
        if self.wrap:
            edges = "the left edge joins the right"
            if not self.gravity:
                edges += ", and the top joins the bottom"
            sentences.append(f"Lines go on across the edges: {edges}. No cell counts twice.")
        if self.captures:
            pairs = "a pair" if self.captures == 1 else f"{self.captures} pairs"
            sentences.append(
                "A move that encloses exactly two of the opponent's marks in a row, column or "
                "diagonal, between itself and another of the mover's, captures that pair, whose "
                "cells become empty. Moving in between two of the opponent's marks is safe. The "
                f"first to capture {pairs} also wins."
            )
        return " ".join(sentences)

    def winning_cells(self, board: "Array", last: int) -> set[int]:
        """Return the cells of the winning lines through the last move, or else just its own."""
        if self.is_plain:
            return super().winning_cells(board, last)
        winning = {last}
        for right, down in DIRECTIONS:
            run = self._run(board, last, right, down) | self._run(board, last, -right, -down)
            if len(run) == self.connect or (len(run) > self.connect and not self.exact):
                winning |= run
        return winning

    def _run(self, board: "Array", first: int, right: int, down: int) -> set[int]:
        """Return the cells from `first` on, in one direction, while they hold its stone."""
        cells: set[int] = set()
        cell: int | None = first
        while cell is not None and cell not in cells and board[cell] == board[first]:
            cells.add(cell)
            cell = self.neighbour(cell, right, down)
        return cells
