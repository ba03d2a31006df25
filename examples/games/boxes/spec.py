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


PRESETS = {"boxes": BoxesRules()}
