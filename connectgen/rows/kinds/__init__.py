"""The kinds of rows that `export --as` names. `interface` says what a kind must provide."""

from connectgen.rows.kinds.features import Features
from connectgen.rows.kinds.interface import Kind
from connectgen.rows.kinds.positions import Positions
from connectgen.rows.kinds.tasks import Tasks
from connectgen.rows.kinds.tokens import Tokens

KIND_CLASSES: dict[str, type[Kind]] = {
    "positions": Positions,
    "tokens": Tokens,
    "features": Features,
    "text": Tasks,
    "chat": Tasks,
}
