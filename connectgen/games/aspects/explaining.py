"""What a game tells people and language models: its rules, and why a move is refused."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from connectgen.core.batch import Array
    from connectgen.games.playing.playthrough import Playthrough


class Explaining:
    """The members of `Rules` that give words for prompts and error messages."""

    def summary(self) -> str:
        """Return the rules in a few sentences, for a language model's prompt."""
        return ""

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
