"""Which game is played, and on what board. A `Rules` object is valid once it exists.

A move has two numberings. Files hold its *hash*, `(a << 8) | b`. The engine and the training
data use its *cell*, `b * columns + a`, where `columns * rows` is a pass.
"""

import re
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, ClassVar

from connectgen.model.errors import UsageError

PASS_HASH = 65535
MAX_SIDE = 32
MAX_GO_SIDE = 19
MAX_KOMI = 1000


def _check_whole(name: str, value: object, low: int, high: int) -> None:
    if type(value) is not int or not low <= value <= high:
        raise UsageError(f"{name} must be from {low} to {high}, not {value!r}")


def _check_choice(name: str, value: object, *choices: object) -> None:
    if value not in choices or type(value) is not type(choices[0]):
        raise UsageError(f"{name} must be {' or '.join(map(str, choices))}, not {value!r}")


@dataclass(frozen=True)
class Rules:
    game: ClassVar[str]
    options: ClassVar[tuple[str, ...]]

    columns: int = 9
    rows: int = 9

    @property
    def cells(self) -> int:
        return self.columns * self.rows

    @property
    def max_plies(self) -> int:
        return self.cells

    def hash_of(self, cell: int) -> int:
        b, a = divmod(cell, self.columns)
        return PASS_HASH if cell == self.cells else a << 8 | b

    def cell_of(self, move_hash: int) -> int | None:
        """The cell with this hash, or None if it is off the board."""
        if move_hash == PASS_HASH:
            return self.cells
        a, b = divmod(move_hash, 256)
        return b * self.columns + a if 0 <= a < self.columns and b < self.rows else None

    def to_json(self) -> dict[str, Any]:
        return {"game": self.game, **asdict(self)}

    def _check_sides(self, low: int, high: int) -> None:
        for side in (self.columns, self.rows):
            _check_whole(f"each side of a {self.game} --board", side, low, high)


@dataclass(frozen=True)
class ConnectRules(Rules):
    game = "connect"
    options = ("board", "connect", "gravity", "exact")

    connect: int = 5
    gravity: bool = False
    exact: bool = False

    def __post_init__(self) -> None:
        self._check_sides(3, MAX_SIDE)
        name = f"--connect on a {self.columns}x{self.rows} board"
        _check_whole(name, self.connect, 3, max(self.columns, self.rows))
        _check_choice("gravity", self.gravity, True, False)
        _check_choice("exact", self.exact, True, False)

    def __str__(self) -> str:
        length = f"{'exactly ' * self.exact}{self.connect} in a row"
        return f"connect {self.columns}x{self.rows}, {length}{', gravity' * self.gravity}"


@dataclass(frozen=True)
class NineboardRules(Rules):
    game = "nineboard"
    options = ("when_full",)

    when_full: str = "anywhere"

    def __post_init__(self) -> None:
        self._check_sides(9, 9)
        _check_choice("--when-full", self.when_full, "anywhere", "draw")

    def __str__(self) -> str:
        return f"nineboard, when full {self.when_full}"


@dataclass(frozen=True)
class GoRules(Rules):
    game = "go"
    options = ("board", "komi", "ko")

    komi: float = 7.5
    ko: str = "superko"

    def __post_init__(self) -> None:
        self._check_sides(2, MAX_GO_SIDE)
        if type(self.komi) not in (int, float) or not abs(self.komi) <= MAX_KOMI:
            raise UsageError(f"--komi must be from -{MAX_KOMI} to {MAX_KOMI}, not {self.komi!r}")
        object.__setattr__(self, "komi", self.komi + 0.0)  # one spelling for 7 and 7.0
        _check_choice("--ko", self.ko, "superko", "simple")

    @property
    def max_plies(self) -> int:
        return 3 * self.cells

    def __str__(self) -> str:
        ko = "simple ko" if self.ko == "simple" else self.ko
        return f"go {self.columns}x{self.rows}, komi {self.komi:g}, {ko}"


PRESETS: dict[str, Rules] = {
    "connect": ConnectRules(),
    "tictactoe": ConnectRules(3, 3, 3),
    "connect4": ConnectRules(7, 6, 4, gravity=True),
    "gomoku": ConnectRules(15, 15, 5),
    "nineboard": NineboardRules(),
    "go": GoRules(),
}


def make_rules(game: str = "connect", **options: Any) -> Rules:
    """The rules of a named game, changed by the options that are not None."""
    preset = PRESETS.get(str(game).lower())
    if preset is None:
        raise UsageError(f"unknown game {game!r}: choose from {', '.join(PRESETS)}")
    given: dict[str, Any] = {
        name: value.lower() if isinstance(value, str) else value
        for name, value in options.items()
        if value is not None
    }
    for name in given:
        if name not in preset.options:
            allowed = ", ".join(map(_flag, preset.options))
            raise UsageError(f"{_flag(name)} does not apply to {game}, which takes {allowed}")
    if "board" in given:
        given["columns"], given["rows"] = _parse_board(given.pop("board"))
    return replace(preset, **given)


def optional_rules(game: str | None, **options: Any) -> Rules | None:
    """Like `make_rules`, for readers: None when the user said nothing about the rules."""
    if game is None and all(value is None for value in options.values()):
        return None
    return make_rules(game or "connect", **options)


def rules_from_json(stored: Any) -> Rules:
    """The inverse of `Rules.to_json`. Unknown keys are ignored."""
    if not isinstance(stored, dict):
        raise UsageError("the rules are not an object")
    preset = make_rules(stored.get("game", ""))
    return replace(preset, **{f.name: stored[f.name] for f in fields(preset) if f.name in stored})


def _flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def _parse_board(board: object) -> tuple[int, int]:
    text = "x".join(map(str, board)) if isinstance(board, tuple) else str(board)
    match = re.fullmatch(r"\s*(\d{1,9})\s*(?:[x\u00d7]\s*(\d{1,9})\s*)?", text)
    if not match:
        raise UsageError(f"--board takes COLUMNSxROWS, such as 10x10, or one number, not {text!r}")
    return int(match[1]), int(match[2] or match[1])
