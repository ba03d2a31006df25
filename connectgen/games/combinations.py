"""Every combination of some values of a game's options, as `sweep` compares them.

Values come as text or from Python. Text is a list with commas, whose items may be ranges that
include both ends: `4,5`, `7..12` or `7x6,9..11`. From Python, a list or a range is several values,
and anything else is one. A tuple is a list too, except for the board, where it is columns and rows.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, product
from typing import Any, NamedTuple

from connectgen.core.errors import Argument, UsageError
from connectgen.games.registry import applicable_option, make_rules, parse_board, plain_value
from connectgen.games.spec import BOARD, Option, Rules

MOST_COMBINATIONS = 2000
_DECIMALS = 9  # to which a range's values are rounded, since 0.1 + 1 is not quite 1.1


class Combinations(NamedTuple):
    """The rules for each combination of values. The game's last option changes fastest."""

    games: list[Rules]
    refusals: list[UsageError]  # one for each combination that the game refuses

    @property
    def varied(self) -> list[str]:
        """The options in which the games differ."""
        names = [option.name for option in self.games[0].options]
        return [name for name in names if len({value_of(each, name) for each in self.games}) > 1]


def value_of(rules: Rules, name: str) -> Any:
    """Return the value that an option has in these rules. A board is spelled as `7x6`."""
    return f"{rules.columns}x{rules.rows}" if name == BOARD.name else vars(rules)[name]


def combine(game: str, options: Mapping[str, Any], switches: Iterable[str] = ()) -> Combinations:
    """Return the rules for each combination of values. Raise UsageError if none is valid.

    An option that is None counts as not given. `switches` names options that are true or false,
    each of which is tried both ways.
    """
    given = {name: value for name, value in options.items() if value is not None}
    for switch in switches:
        name = _switch_named(game, switch)
        if options.get(name) is not None:
            raise UsageError(Argument("vary", name), " cannot go with ", Argument(name))
        given[name] = [False, True]
    values = {name: _distinct_values(applicable_option(game, name), given[name]) for name in given}
    require_few(math.prod(map(len, values.values())))

    names = [option.name for option in make_rules(game).options if option.name in values]
    found = Combinations([], [])
    for chosen in product(*(values[name] for name in names)):
        try:
            found.games.append(make_rules(game, **dict(zip(names, chosen, strict=True))))
        except UsageError as refusal:
            found.refusals.append(refusal)
    if not found.games:
        raise found.refusals[0]
    return found


def require_few(combinations: int) -> None:
    """Refuse more combinations than a table should have."""
    if combinations > MOST_COMBINATIONS:
        raise UsageError(
            f"that is {combinations:,} combinations, and the most is {MOST_COMBINATIONS:,}: "
            "give fewer values"
        )


def _switch_named(game: str, written: str) -> str:
    """Return the name of one of a game's switches, which may be written with dashes."""
    name = str(written).strip().lstrip("-").replace("-", "_")
    switches = [option.name for option in make_rules(game).options if option.kind is bool]
    if name not in switches:
        raise UsageError(
            Argument("vary"),
            f" takes a switch of {game} ({', '.join(switches) or 'it has none'}), not {written!r}. "
            "Any other option takes a list or a range itself",
        )
    return name


def _distinct_values(option: Option, given: Any) -> list[Any]:
    """Return an option's values in the order given, each once."""
    values = list(islice(each_value(option, given), MOST_COMBINATIONS + 1))
    if not values:
        raise UsageError(Argument(option.name), " has no values")
    if len(values) > MOST_COMBINATIONS:
        raise UsageError(
            Argument(option.name), f" has over {MOST_COMBINATIONS:,} values: give fewer"
        )
    if option.name == BOARD.name:
        values = [parse_board(each) for each in values]
    # A value from Python may be of any type, even one that a set cannot hold.
    return [each for place, each in enumerate(values) if values.index(each) == place]


def each_value(option: Option, given: Any) -> Iterator[Any]:
    """Yield the values that a user gave for an option, one at a time, since a range may be vast."""
    given = plain_value(given)
    is_one_board = option.name == BOARD.name and isinstance(given, tuple)
    if isinstance(given, str):
        for item in given.split(","):
            yield from _item_values(option, item.strip())
    elif isinstance(given, Iterable) and not is_one_board:
        for each in given:
            yield from each_value(option, each)
    elif given is None:
        raise UsageError(Argument(option.name), " cannot have None among its values")
    else:
        yield given


def _item_values(option: Option, item: str) -> Iterator[Any]:
    """Yield the value that one item of a list spells, or each value of a range such as `7..12`."""
    number = int if option.name == BOARD.name else option.kind
    is_range = ".." in item and number in (int, float)
    try:
        if not is_range:
            yield option.kind(item) if option.kind in (int, float) else item
            return
        low, high = map(number, item.split(".."))
        steps = math.floor(round(high - low, _DECIMALS))
    except (ValueError, OverflowError):
        kind = "numbers" if number is float else "whole numbers"
        raise UsageError(
            Argument(option.name), f" takes {kind}, such as 4,5 or the range 4..7, not {item!r}"
        ) from None
    if steps < 0:
        raise UsageError(Argument(option.name), f" takes a range from low to high, not {item!r}")
    for step in range(steps + 1):
        yield round(low + step, _DECIMALS)
