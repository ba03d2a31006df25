"""Connect-N's rules with all their options, and the names of its well-known games.

`plain_spec.py` declares the plain game, and `variants/spec.py` adds the variants to it.
"""

from dataclasses import dataclass

from connectgen.games.connect.variants.spec import VariantRules
from connectgen.games.kit.misere_spec import MISERE, MisereOption


@dataclass(frozen=True)
class ConnectRules(MisereOption, VariantRules):
    """The rules of connect-N, in normal or misère play."""

    options = (*VariantRules.options, MISERE)


# The games' names on the command line.
PRESETS = {
    "connect": ConnectRules(),
    "tictactoe": ConnectRules(3, 3, 3),
    "connect4": ConnectRules(7, 6, 4, gravity=True),
    "gomoku": ConnectRules(15, 15, 5),
    "connect6": ConnectRules(19, 19, 6, stones=2),
    "pente": ConnectRules(19, 19, 5, captures=5),
}
