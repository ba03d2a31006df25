"""Everything that decides which games are played, and nothing that does not."""

from collections.abc import Sequence
from dataclasses import dataclass

from connectgen.core.numbers import choose_seed, whole_number
from connectgen.core.version import ENGINE_VERSION, VERSION
from connectgen.games.spec import Rules
from connectgen.players.spec import PlayerSpec, parse_player
from connectgen.storage.manifest import Manifest, Run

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


def default_player(rules: Rules) -> PlayerSpec:
    return parse_player(5 if rules.has_scorer else 1)


def make_settings(
    rules: Rules,
    player: Players = None,
    player_x: Players = None,
    player_o: Players = None,
    opening: int = 0,
    seed: int | None = None,
) -> Settings:
    both = _parse_players(player) or (default_player(rules),)
    return Settings(
        rules,
        _parse_players(player_x) or both,
        _parse_players(player_o) or both,
        whole_number("--opening", opening),
        choose_seed(seed),
    )


def _parse_players(players: Players) -> tuple[PlayerSpec, ...]:
    if players is None:
        return ()
    several = isinstance(players, Sequence) and not isinstance(players, str)
    return tuple(map(parse_player, players if several else [players]))  # type: ignore[arg-type]
