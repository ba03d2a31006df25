"""Ultimate tic-tac-toe has no options, and nine-board's notation."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from connectgen.games.kit.nested_spec import NestedRules
from connectgen.games.spec import Costs

if TYPE_CHECKING:
    from connectgen.core.batch import Array
    from connectgen.engine.playthrough import Playthrough

_TRIPLES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


@dataclass(frozen=True)
class UltimateRules(NestedRules):
    game = "ultimate"
    own_planes = ("own boards", "the opponent's boards")

    def __str__(self) -> str:
        return self.game

    def file_words(self) -> list[object]:
        return [self.game]

    @property
    def costs(self) -> Costs:
        return Costs(scored_move=3e-7)

    def summary(self) -> str:
        return (
            f"{super().summary()} Three in a row win a board. A board that is won or full is "
            "closed, and a side that is sent there may play in any open one. The first with "
            "three boards in a row wins."
        )

    def winning_cells(self, board: "Array", last: int) -> set[int]:
        """The small lines that won the three boards in a line."""
        small = board.reshape(3, 3, 3, 3).transpose(0, 2, 1, 3).reshape(9, 9)
        lines = [
            {slot for triple in _TRIPLES if all(marks[[*triple]] == board[last]) for slot in triple}
            for marks in small
        ]
        boards = {each for triple in _TRIPLES if all(lines[n] for n in triple) for each in triple}
        return {
            27 * (each // 3) + 3 * (each % 3) + 9 * (slot // 3) + slot % 3
            for each in boards
            for slot in lines[each]
        }

    def won_boxes(self, game: "Playthrough") -> dict[int, int]:
        return {
            27 * (board // 3) + 3 * (board % 3) + 10: stone
            for stone, boards in zip((1, -1), game.record["won"].tolist(), strict=True)
            for board in range(9)
            if boards >> board & 1
        }

    def caption(self, game: "Playthrough") -> str:
        won = [
            " ".join(str(board + 1) for board in range(9) if boards >> board & 1) or "none"
            for boards in game.record["won"].tolist()
        ]
        return "Boards won: X {}; O {}.".format(*won)


PRESETS = {"ultimate": UltimateRules()}
