"""What a game tells people and language models: its rules, and why a move is refused.

A position's *state* is what matters but is not on the board, such as a piece that has been picked,
the stones left in a turn, or the captures so far. A game declares it once, as planes. Networks,
prompts and the checks for repeated positions all take it from there.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, cast

from connectgen.games.aspects.teaching import Training

if TYPE_CHECKING:
    from connectgen.core.batch import Array
    from connectgen.games.playing.playthrough import Playthrough
    from connectgen.games.spec import Rules


class Explaining(Training):
    """The members of `Rules` that give words for prompts and error messages."""

    def summary(self) -> str:
        """Return the rules in a few sentences, for a language model's prompt."""
        return ""

    @property
    def state_planes(self) -> Sequence[str]:
        """Those of `own_planes` that hold the state: by default all, if turns have several steps.

        Two positions that differ in any of them are not the same position.
        """
        return () if self.alternates else self.own_planes

    def describe_state(self, side: int, marked: Mapping[str, Sequence[int]]) -> str:
        """Return whole sentences that tell a language model the state, or "" if there is none.

        `side` is to move: 0 for X and 1 for O. `marked` has the cells that are set in each of the
        `state_planes`, by its name. The words go under the board in a prompt.
        """
        cell_name = cast("Rules", self).cell_name
        sentences = []
        for name, cells in marked.items():
            if cells:
                where = "yes" if len(cells) == self.cells else " ".join(map(cell_name, cells))
                sentences.append(f"{name.capitalize()}: {where}.")
        return " ".join(sentences)

    def where_to_move(self, game: "Playthrough") -> str:
        """Return words to append to the prompt in `play`, such as " in board 5"."""
        return ""

    def complete_move(self, game: "Playthrough", typed: str) -> str:
        """Return the full name of a move that a person typed short in `play`, or else `typed`."""
        return typed

    def why_illegal(self, game: "Playthrough", cell: int) -> str:
        """Return the reason why a move is illegal, as a clause such as "it flips no disc".

        It is asked only about an empty cell, or about the pass in a game that has one.
        """
        return "the rules do not allow it"

    def why_no_position(self, board: "Array", side: int) -> str:
        """Return the reason why play cannot start from a board, or "" if it can.

        It is asked only if the game `takes_boards`. `board` has +1 for X and -1 for O, by cell, and
        `side` is to move: 0 for X and 1 for O.
        """
        return ""
