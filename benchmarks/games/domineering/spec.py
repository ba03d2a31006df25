from dataclasses import dataclass

from connectgen.games.spec import Rules


@dataclass(frozen=True)
class DomineeringRules(Rules):
    game = "domineering"

    columns: int = 8
    rows: int = 8


PRESETS = {"domineering": DomineeringRules()}
