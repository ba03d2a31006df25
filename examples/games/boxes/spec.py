from dataclasses import dataclass

from connectgen.games.spec import Rules


@dataclass(frozen=True)
class BoxesRules(Rules):
    game = "boxes"
    alternates = False

    columns: int = 5
    rows: int = 5

    def __post_init__(self):
        self.check_sides(5, 5)

    @property
    def max_plies(self):
        return 12

    @property
    def symmetries(self):
        return self.board_symmetries

    def summary(self):
        return (
            "The game is Dots and Boxes. A move draws a line, on a cell whose column and row add "
            "up to an odd number. The boxes are at 1,1, 3,1, 1,3 and 3,3. Whoever draws a box's "
            "fourth line takes the box, and moves again. The side with more boxes wins."
        )


PRESETS = {"boxes": BoxesRules()}
