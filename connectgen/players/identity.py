"""What makes a player the same on every machine: its file's digest, and `master`'s edition.

A dataset records both, and every worker compares them with its own before it plays.
"""

import platform
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from connectgen.core.errors import UsageError, reporting

if TYPE_CHECKING:
    from connectgen.games.spec import Rules

MASTER_EDITION = "4"  # raise it with any change to master's search or weights
SHIPPED = Path(__file__).parent / "master" / "shipped"
SHIPPED_TABLE = Path(__file__).with_name("tictactoe.npz")  # from `train qtable --seed 1`
WEIGHTS_DIGITS = 8  # of a shipped file's SHA-256, in master's spelling


def shipped_file(rules: "Rules") -> Path | None:
    """Return the file that plain `master` plays by these rules, or None if there is none."""
    if rules.variants:  # every shipped file has learned a plain game
        return None
    if rules.teaching.shipped:
        file = SHIPPED / f"{rules.teaching.shipped}.onnx"
    elif expertise := rules.expertise():
        file = SHIPPED / f"{expertise.name}.npz"
    else:
        return None
    return file if file.exists() else None  # a user's game may name a file that is not there


def file_digest(path: Path) -> str:
    """Return a file's SHA-256, in hexadecimal."""
    import hashlib  # here, to keep --help quick

    with reporting(UsageError, f"read the model {path}"), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def shipped_digest(file: Path) -> str:
    """Return the digest of a file that comes with connectgen, reading it only once."""
    return file_digest(file)


def require_edition(wanted: str) -> None:
    """Refuse to play as a `master` of another edition than the installed one."""
    _require_same("edition", MASTER_EDITION, wanted)


def checked_weights(digest: str, wanted: str) -> str:
    """Return the weights' name, the start of their digest. Refuse if `wanted` names others."""
    weights = digest[:WEIGHTS_DIGITS]
    if wanted:
        _require_same("weights", weights, wanted)
    return weights


def _require_same(key: str, installed: str, wanted: str) -> None:
    """Refuse if one of `master`'s keys differs from what this machine has."""
    if installed != wanted:
        raise UsageError(
            f"the master on {platform.node()} has {key}={installed}, not {key}={wanted}: "
            "install the same connectgen everywhere"
        )
