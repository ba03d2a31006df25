"""The table of players, and their specs, `name:key=value,...`: the grammar and the one spelling."""

import pkgutil
import platform
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

from connectgen.core.errors import UsageError, reporting
from connectgen.core.numbers import SKILLS
from connectgen.core.version import OLDEST_ENGINE

if TYPE_CHECKING:
    from connectgen.games.spec import Rules
    from connectgen.players.interface import Player

MASTER_EDITION = "4"  # raise it with any change to master's search or weights
SHIPPED = Path(__file__).parent / "master" / "shipped"
SHIPPED_TABLE = Path(__file__).with_name("tictactoe.npz")  # from `train qtable --seed 1`
WEIGHTS_DIGITS = 8  # of a shipped file's SHA-256, in master's spelling
PATTERN_NODES = 20_000
ALIASES = {"random": "1", "expert": "5"}


class Key(NamedTuple):
    parse: Callable[[str], Any]  # raises ValueError
    expected: str
    default: Any = None  # None makes the key required
    always_spelled: bool = False
    never_spelled: bool = False  # it changes no game


def _number(kind: type, low: float, high: float, default: float, always: bool = False) -> Key:
    def parse(text: str) -> Any:
        value = float(text)
        if not low <= value <= high or kind(value) != value:
            raise ValueError
        return kind(value)

    noun = "a whole number" if kind is int else "a number"
    return Key(parse, f"{noun} from {low:,} to {high:,}", kind(default), always)


def _choice(*words: str) -> Key:
    return Key(lambda text: words[words.index(text.lower())], " or ".join(words), words[0])


def _text(expected: str, pattern: str = r".*\S.*") -> Key:
    def parse(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError
        return text

    return Key(parse, expected)


_COMMON = {"epsilon": _number(float, 0, 1, 0), "name": _text("some text")._replace(default="")}
_SEARCH = {"depth": _number(int, 1, 64, 4, always=True), "contact": _choice("false", "true")}
_FUNCTION = _text("MODULE.NAME", r"\w+(\.\w+)+")
_MODEL = {"path": _text("a model file from train"), "mode": _choice("best", "worst")}

_ENGINE = {"cmd": _text("a command"), "timeout": _number(float, 0.01, 10**6, 60)}
_TEMPERATURE = {"temperature": _number(float, 0, 100, 0)}
_MCTS = {"sims": _number(int, 1, 10**7, 1000, always=True), **_TEMPERATURE}
_MASTER = {
    "edition": _choice(MASTER_EDITION)._replace(always_spelled=True),
    "nodes": _number(int, 1, 10**12, 0),  # its default depends on the game: see `for_rules`
    **_TEMPERATURE,
    "path": _text("a file from train patterns or train net")._replace(default=""),
    "weights": _text("the start of the shipped file's SHA-256")._replace(default=""),
}
_PERFECT = {"nodes": _number(int, 1, 10**15, 10**8), "margin": _choice("false", "true")}
_NET = {
    "fn": _FUNCTION._replace(default=""),
    "path": _text("an ONNX file")._replace(default=""),
    "sims": _number(int, 0, 10**7, 32, always=True),
    "noise": _number(float, 0, 100, 0),
    **_TEMPERATURE,
    "batch": _number(int, 1, 1 << 16, 256)._replace(never_spelled=True),
    "device": _choice("cpu", "cuda")._replace(never_spelled=True),
}
_GOMOCUP = _ENGINE | {"nodes": _number(int, 0, 10**15, 0), "ms": _number(int, 0, 10**9, 0)}


class Entry(NamedTuple):
    """A kind of player. Its class refuses the games that it cannot play, and says what it gives."""

    home: str  # its `Player`, as MODULE:CLASS in this package; imported only when it is needed
    keys: dict[str, Key]
    uses_scorer: bool = False  # so a corrected scorer changes its games
    varied_by: tuple[str, ...] = ()  # the keys which, at 1 or more, vary its games enough


PLAYERS = {
    **{skill: Entry("skill:Skill", {}, uses_scorer=skill != "1") for skill in (*SKILLS, "shuffle")},
    "alphabeta": Entry("search.alphabeta:AlphaBeta", _SEARCH, uses_scorer=True),
    "minimax": Entry("search.alphabeta:AlphaBeta", _SEARCH, uses_scorer=True),
    "mcts": Entry("search.mcts:Mcts", _MCTS, uses_scorer=True, varied_by=("temperature",)),
    "master": Entry("master.player:Master", _MASTER),
    "perfect": Entry("search.perfect:Perfect", _PERFECT),
    "net": Entry("net:Network", _NET, varied_by=("noise", "temperature")),
    "qtable": Entry("classic:QTable", _MODEL | {"path": _MODEL["path"]._replace(default="")}),
    "mlp": Entry("classic:Mlp", _MODEL),
    "gtp": Entry("outside.gtp:Gtp", _ENGINE),
    "gomocup": Entry("outside.gomocup:Gomocup", _GOMOCUP),
    "program": Entry("outside.program:Program", _ENGINE),
    "python": Entry("python:PythonPolicy", {"fn": _FUNCTION}),
    "human": Entry("", {}),
}

_PAIR = re.compile(r'\s*(\w+)\s*=\s*(?:"((?:[^"]|"")*)"\s*|([^,]*))(?:,|$)')


@dataclass(frozen=True)
class PlayerSpec:
    """A checked spec with every key filled in. `str()` gives its canonical spelling."""

    name: str
    settings: tuple[tuple[str, Any], ...]
    digest: str = ""  # SHA-256 of the model file, for a player that has one
    function: Callable[..., Any] | None = field(default=None, hash=False)  # in place of `fn`'s
    has_network: bool = False

    def for_rules(self, rules: "Rules") -> "PlayerSpec":
        """Return it with what depends on the game settled: `master`'s weights and its nodes.

        Every worker calls this again before it plays, and so refuses any `master` but its own.
        """
        if self.name != "master":
            return self
        if self["edition"] != MASTER_EDITION:
            raise _another_master("edition", MASTER_EDITION, self["edition"])
        file = Path(self["path"]) if self["path"] else shipped_file(rules)
        has_network = file is not None and file.suffix.lower() == ".onnx"
        nodes = self["nodes"] or (rules.teaching.nodes if has_network else PATTERN_NODES)
        settled = replace(self.with_keys(nodes=nodes, weights=""), has_network=has_network)
        if self["path"] or file is None:
            return settled
        digest = _shipped_digest(file)
        weights = digest[:WEIGHTS_DIGITS]
        if self["weights"] not in ("", weights):
            raise _another_master("weights", weights, self["weights"])
        return replace(settled.with_keys(weights=weights), digest=digest)

    def __getitem__(self, key: str) -> Any:
        return dict(self.settings)[key]

    @property
    def kind(self) -> "type[Player]":
        if not (home := PLAYERS[self.name].home):
            raise UsageError("a human can only be a player in: connectgen play")
        if self.name == "master" and self.has_network:
            home = "master.network:NetworkMaster"
        kind: type[Player] = pkgutil.resolve_name(f"{__package__}.{home}")
        return kind

    @property
    def is_built_in(self) -> bool:
        """It needs no network, and no file, function or program of the user's."""
        named = (value for key, value in self.settings if key in ("cmd", "fn", "path"))
        return not (self.has_network or any(named))

    @property
    def digit(self) -> int:
        """The skill digit that files record."""
        return int(self.name) if self.name in SKILLS and not self["epsilon"] else 0

    @property
    def runs_users_code(self) -> bool:
        """The user's function may be unsafe to call from two threads, or after a fork."""
        return bool(dict(self.settings).get("fn"))

    @property
    def is_outside(self) -> bool:
        return "cmd" in dict(self.settings)

    @property
    def has_noise(self) -> bool:
        """Whether a key tells it to stray from the move that it finds best."""
        settings = dict(self.settings)
        return any(settings.get(key) for key in ("epsilon", "noise", "temperature"))

    @property
    def counts_plies(self) -> bool:
        """Whether it knows exactly how long every win takes."""
        return self.name == "perfect" and self["margin"] == "false"

    def __player_spec__(self) -> "PlayerSpec":
        return self

    @property
    def label(self) -> str:
        """How tables and the `player_x` and `player_o` columns name it."""
        return self["name"] or str(self)

    def with_keys(self, **values: Any) -> "PlayerSpec":
        """With these values, for those of the keys that it has."""
        return replace(self, settings=tuple((k, values.get(k, v)) for k, v in self.settings))

    def seats(self) -> list["PlayerSpec"]:
        """Five equally likely players: the skills for `shuffle`, or else itself five times."""
        return [replace(self, name=skill) if self.name == "shuffle" else self for skill in SKILLS]

    def __str__(self) -> str:
        keys = PLAYERS[self.name].keys | _COMMON
        pairs = [
            f"sha256={self.digest}" if key == "path" else f"{key}={_spell(value)}"
            for key, value in self.settings
            if keys[key].always_spelled or value != keys[key].default
            if not keys[key].never_spelled
        ]
        return f"{self.name}:{','.join(pairs)}" if pairs else self.name


def shipped_file(rules: "Rules") -> Path | None:
    """Return the file that plain `master` plays by these rules, or None if there is none."""
    if rules.teaching.shipped:
        file = SHIPPED / f"{rules.teaching.shipped}.onnx"
    elif expertise := rules.expertise():
        file = SHIPPED / f"{expertise.name}.npz"
    else:
        return None
    return file if file.exists() else None  # a user's game may name a file that is not there


@cache
def _shipped_digest(file: Path) -> str:
    return file_digest(file)


def _another_master(key: str, installed: str, wanted: str) -> UsageError:
    return UsageError(
        f"the master on {platform.node()} has {key}={installed}, not {key}={wanted}: "
        "install the same connectgen everywhere"
    )


@runtime_checkable
class HasPlayerSpec(Protocol):
    def __player_spec__(self) -> PlayerSpec: ...


def parse_player(spec: str | int | HasPlayerSpec, rules: "Rules | None" = None) -> PlayerSpec:
    """Read a player as users write it. With `rules`, also settle what depends on the game."""
    parsed = _parse(spec)
    return parsed.for_rules(rules) if rules else parsed


def _parse(spec: str | int | HasPlayerSpec) -> PlayerSpec:
    if isinstance(spec, HasPlayerSpec):
        return spec.__player_spec__()
    written, _, pairs = str(spec).partition(":")
    name = written.strip().lower()
    name = ALIASES.get(name, name)
    if name not in PLAYERS:
        raise UsageError(
            f"unknown player {written!r}: choose from {', '.join([*PLAYERS, *ALIASES])}"
        )
    return make_spec(name, _split_pairs(name, pairs))


def make_spec(name: str, given: dict[str, str]) -> PlayerSpec:
    keys = PLAYERS[name].keys | _COMMON
    for key in given:
        if key not in keys:
            cure = "; put a cmd that holds a comma in double quotes" if "cmd" in given else ""
            raise UsageError(f"player {name} has no key {key!r}: it takes {', '.join(keys)}{cure}")
    settings = {key: _value(name, key, keys[key], given.get(key)) for key in keys}
    if keys.keys() >= {"fn", "path"} and bool(settings["fn"]) == bool(settings["path"]):
        raise UsageError(f"player {name} needs either fn=MODULE.NAME or path=FILE.onnx")
    digest = file_digest(Path(settings["path"]).expanduser()) if settings.get("path") else ""
    if digest:  # workers may start in another folder
        settings["path"] = str(Path(settings["path"]).expanduser().absolute())
    elif name == "qtable":
        digest = _shipped_digest(SHIPPED_TABLE)
    return PlayerSpec(name, tuple(settings.items()), digest, has_network=name == "net")


def _split_pairs(name: str, text: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    while text.strip():
        match = _PAIR.match(text)
        if not match:
            raise UsageError(
                f"player {name}: expected key=value at {text!r}; "
                "put a value that holds a comma in double quotes"
            )
        key = match[1].lower()
        if key in pairs:
            raise UsageError(f"player {name}: {key} is given twice")
        pairs[key] = match[3].strip() if match[2] is None else match[2].replace('""', '"')
        text = text[match.end() :]
    return pairs


def _value(name: str, key: str, kind: Key, text: str | None) -> Any:
    if text is None:
        if kind.default is None:
            raise UsageError(f"player {name} needs {key}=, {kind.expected}")
        return kind.default
    try:
        return kind.parse(text)
    except ValueError:
        raise UsageError(f"player {name}: {key} must be {kind.expected}, not {text!r}") from None


def _spell(value: object) -> str:
    text = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    return '"' + text.replace('"', '""') + '"' if "," in text or text[0] == '"' else text


def file_digest(path: Path) -> str:
    import hashlib  # here, to keep --help quick

    with reporting(UsageError, f"read the model {path}"), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def oldest_engine(rules: "Rules", players: Iterable[str]) -> int:
    """The first ENGINE_VERSION that gave today's games. Players are spelled as in a manifest."""
    scored = {name for name, entry in PLAYERS.items() if entry.uses_scorer}
    uses_scorer = any(player.partition(":")[0] in scored for player in players)
    return max(OLDEST_ENGINE, rules.scorer_since * uses_scorer)
