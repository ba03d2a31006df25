"""`master`'s weights as model files. Those that ship with it are in the folder `shipped`."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.games.patterns import Expertise, Patterns
from connectgen.games.spec import Rules
from connectgen.players.model_file import Model, load_model

KIND = "patterns"
SHIPPED = Path(__file__).parent / "shipped"


def expertise_for(rules: Rules) -> Expertise:
    if expertise := rules.expertise():
        return expertise
    instead = "perfect" if rules.cells <= 20 and not rules.has_cleanup else "mcts:sims=20000"
    raise UsageError(
        "master plays 8x8 Othello, five in a row from 9x9, Connect Four, nineboard and ultimate, "
        f"not {rules}: the strongest player here is {instead}"
    )


def as_model(rules: Rules, weights: Array, ties: Array, command: str) -> Model:
    """Weights that only repeat another are stored as zeros, which compress to nothing."""
    stored = np.where(ties[0] == np.arange(len(weights)), weights, np.int16(0))
    return Model(KIND, rules, {"weights": stored}, command=command)


@lru_cache(maxsize=4)
def load_patterns(rules: Rules, path: str = "", digest: str = "") -> Patterns:
    """With the shipped weights, unless there is a `path`. Searches only read, so may share."""
    expertise = expertise_for(rules)
    file = Path(path) if path else SHIPPED / f"{expertise.name}.npz"

    def suits(theirs: Rules) -> bool:
        return (other := theirs.expertise()) is not None and other.name == expertise.name

    patterns = expertise.build()
    weights = patterns.tables["weights"]
    stored = load_model(file, KIND, rules, digest, suits).array("weights", weights.shape, np.int16)
    weights[:] = stored[expertise.ties()[0]]
    return patterns
