"""What the user said about the inputs, as opposed to what they say of themselves."""

from dataclasses import dataclass, field
from typing import Any

from connectgen.core.errors import Argument, DataError
from connectgen.games.registry import make_rules, optional_rules
from connectgen.games.spec import Rules

GAME = Argument("game")  # the option that most errors about inputs mention


@dataclass(frozen=True)
class Stated:
    """The options that tell a command how to read its inputs."""

    game: str | None = None
    options: dict[str, Any] = field(default_factory=dict)  # of the game; None is "not given"
    format: str | None = None  # in place of the files' suffixes
    skip_invalid: bool = False
    preferred: Rules | None = None  # for inputs with no rules, and the board to pick from SGF
    charset: str | None = None  # of records that do not name theirs

    @classmethod
    def of(cls, rules: Rules | None) -> "Stated":
        """Return the options that state these rules in full."""
        if rules is None:
            return cls()
        values = rules.to_json() | {"board": (rules.columns, rules.rows)}
        names = [option.name for option in rules.options]
        # A variant's option has no value unless it is set.
        return cls(rules.game, {name: values[name] for name in names if name in values})

    @property
    def given(self) -> dict[str, Any]:
        """The game's options that the user gave a value."""
        return {name: value for name, value in self.options.items() if value is not None}

    @property
    def rules(self) -> Rules | None:
        """The rules that the user stated, or else the preferred ones."""
        return optional_rules(self.game, **self.options) or self.preferred

    def rules_for_lines(self, name: str) -> Rules:
        """Return the rules for the input `name`, whose lines of moves cannot say their own."""
        if rules := self.rules:
            return rules
        raise DataError(
            f"{name} does not say its rules: for games in a game's notation, give ",
            GAME,
            " and that game's options, such as ",
            Argument("game", "othello"),
        )

    def applied_to(self, own: Rules) -> Rules:
        """Return the rules that the user expects of an input whose own rules are `own`.

        A game's name brings that game's defaults. Without one, only the given options count.
        """
        if self.game:
            return make_rules(self.game, **self.options)
        return make_rules(own.game, **Stated.of(own).options | self.given)


def rules_words(rules: Rules) -> list[str]:
    """Return the game and its options, as they are typed on the command line."""
    words = [rules.game]
    for name, value in Stated.of(rules).options.items():
        flag = "--" + name.replace("_", "-")
        if name == "board":
            words.append(f"{flag}={rules.columns}x{rules.rows}")
        elif value is True:
            words.append(flag)
        elif value is not False:
            words.append(f"{flag}={value}")
    return words
