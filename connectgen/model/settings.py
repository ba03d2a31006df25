"""Everything that decides which games are played, and nothing that does not."""

import operator
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from connectgen.model.errors import UsageError
from connectgen.model.manifest import Manifest, Run
from connectgen.model.players import PlayerSpec, parse_player
from connectgen.model.rules import Rules
from connectgen.model.version import ENGINE_VERSION, VERSION

LARGEST_NUMBER = 2**53 - 1  # JavaScript reads integers whole up to here
DEFAULT_PLAYER = "5"
DEFAULT_GAMES = 100_000

Players = str | int | Sequence[str | int] | None


@dataclass(frozen=True)
class Settings:
    """Game i is a function of these and i alone."""

    rules: Rules
    players_x: tuple[PlayerSpec, ...]
    players_o: tuple[PlayerSpec, ...]
    opening: int
    seed: int
    paired: bool = False  # games 2k and 2k + 1 share an opening, and the second swaps colours

    @property
    def players(self) -> tuple[PlayerSpec, ...]:
        return self.players_x + self.players_o

    def manifest(self, games: range) -> Manifest:
        x, o = (tuple(map(str, side)) for side in (self.players_x, self.players_o))
        run = Run(
            VERSION, ENGINE_VERSION, self.seed, games.start, len(games), x, o, self.opening,
            self.paired,
        )  # fmt: skip
        return Manifest(len(games), self.rules, (run,))


def make_settings(
    rules: Rules,
    player: Players = None,
    player_x: Players = None,
    player_o: Players = None,
    opening: int = 0,
    seed: int | None = None,
) -> Settings:
    both = _parse_players(player) or (parse_player(DEFAULT_PLAYER),)
    return Settings(
        rules,
        _parse_players(player_x) or both,
        _parse_players(player_o) or both,
        whole_number("--opening", opening),
        choose_seed(seed),
    )


def choose_seed(seed: int | None) -> int:
    return secrets.randbits(48) if seed is None else whole_number("--seed", seed)


def game_range(count: int | str, start: int | str = 0) -> range:
    first = whole_number("--start", start)
    return range(first, first + whole_number("-n/--games", count, least=1))


def whole_number(name: str, written: int | str, least: int = 0) -> int:
    """Read a count as people write it: 1000000, 1_000_000, 1,000,000, 1e6, 1M."""
    try:
        value = _parse_count(written) if isinstance(written, str) else operator.index(written)
    except (TypeError, ValueError):
        raise UsageError(
            f"{name} takes a whole number, such as 1000, 1e6 or 1M, not {written!r}"
        ) from None
    if not least <= value <= LARGEST_NUMBER:
        raise UsageError(f"{name} must be at least {least} and below 2^53, not {written}")
    return value


def optional_number(name: str, written: int | str | None, least: int = 0) -> int | None:
    return None if written is None else whole_number(name, written, least)


def _parse_count(text: str) -> int:
    plain = re.sub(r"_|,(?=\d{3}\b)", "", text.strip().lower())
    match = re.fullmatch(r"(-?\d{1,20}(?:\.\d{1,20})?(?:e\+?\d{1,2})?)([kmgb]?)", plain)
    if not match:
        raise ValueError
    value = Decimal(match[1]) * {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "b": 10**9}[match[2]]
    if value != int(value):
        raise ValueError
    return int(value)


def _parse_players(players: Players) -> tuple[PlayerSpec, ...]:
    if players is None:
        return ()
    several = isinstance(players, Sequence) and not isinstance(players, str)
    return tuple(map(parse_player, players if several else [players]))  # type: ignore[arg-type]
