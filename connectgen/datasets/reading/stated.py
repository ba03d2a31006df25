"""What the user said about the inputs, as opposed to what they say of themselves."""

from dataclasses import dataclass, field
from typing import Any

from connectgen.games.registry import make_rules, optional_rules
from connectgen.games.spec import Rules


@dataclass(frozen=True)
class Stated:
    game: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    format: str | None = None
    skip_invalid: bool = False
    preferred: Rules | None = None  # for inputs with no rules, and the board to pick from SGF
    charset: str | None = None  # of records that do not name theirs

    @classmethod
    def of(cls, rules: Rules | None, charset: str | None = None) -> "Stated":
        if rules is None:
            return cls()
        values = rules.to_json() | {"board": (rules.columns, rules.rows)}
        options = {option.name: values[option.name] for option in rules.options}
        return cls(rules.game, options, charset=charset)

    @property
    def rules(self) -> Rules | None:
        return optional_rules(self.game, **self.options) or self.preferred

    def applied_to(self, own: Rules) -> Rules:
        """Without a game's name, the options speak only of what they name."""
        if self.game:
            return make_rules(self.game, **self.options)
        given = {name: value for name, value in self.options.items() if value is not None}
        return make_rules(own.game, **Stated.of(own).options | given)


def rules_words(rules: Rules) -> list[str]:
    """The game and its options, as on the command line."""
    words = [rules.game]
    for name, value in Stated.of(rules).options.items():
        flag = "--" + name.replace("_", "-")
        text = "x".join(map(str, value)) if name == "board" else str(value)
        words += [] if value is False else [flag] if value is True else [f"{flag}={text}"]
    return words
