from dataclasses import dataclass

from connectgen.games.spec import Rules


@dataclass(frozen=True)
class MisereRules(Rules):
    game = "misere"

    columns: int = 3
    rows: int = 3

    def __post_init__(self):
        self.check_sides(3, 3)

    def build(self):
        from connectgen.games.misere.rules import build

        return build()

    @property
    def symmetries(self):
        return self.board_symmetries


PRESETS = {"misere": MisereRules()}
