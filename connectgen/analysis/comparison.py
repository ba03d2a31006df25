"""The table that `sweep` makes: the results of self-play under each of several rules.

A *row* is one set of rules, with one player on both sides.
"""

import csv
import io
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from connectgen.games.combinations import value_of
from connectgen.games.spec import Rules

RESULTS = {"x_wins": "X wins", "o_wins": "O wins", "draws": "Draws"}
FEW_DISTINCT = 0.5  # a row with a smaller share of distinct games is marked
PLAYER = "player"  # the name of what may vary beside the game's options
SCOPE = "Other players, or another opening, can move any share far beyond its interval."


class Row(NamedTuple):
    """The games of one player against itself, under one set of rules."""

    rules: Rules
    player: str  # as the user named it
    games: int
    x_wins: int
    o_wins: int
    draws: int
    intervals: dict[str, tuple[float, float]]  # by result, the 95% interval of its share
    mean_plies: float
    distinct: int  # the number of distinct games
    ended_in_opening: int  # the games that ended during the random plies

    @property
    def repeats(self) -> bool:
        """Whether most of the games repeat others."""
        return self.distinct < FEW_DISTINCT * self.games

    def share(self, result: str) -> float:
        """Return the share of the games with one of the RESULTS."""
        count: int = self._asdict()[result]
        return count / self.games

    def setting(self, name: str) -> str:
        """Return the value of one of the game's options, or the player, as a table shows it."""
        value = self.player if name == PLAYER else value_of(self.rules, name)
        if isinstance(value, bool):
            return "on" if value else "off"
        return f"{value:g}" if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class Comparison:
    """The rows, and what they all share."""

    rows: list[Row]
    varied: list[str]  # the options in which the rows differ
    opening: int  # the number of random plies that begin each game
    seed: int
    left_out: int  # the combinations of options that the game refuses

    @property
    def title(self) -> str:
        """The game, with any options that are the same in every row."""
        first = self.rows[0]
        if not self.varied:
            return str(first.rules)
        words = [first.rules.game]
        for option in first.rules.options:
            is_unset = option.is_variant and option.name not in first.rules.variants
            value = value_of(first.rules, option.name)
            if option.name in self.varied or is_unset or value is False:
                continue
            name = option.name.replace("_", "-")
            words.append(name if value is True else f"{name} {first.setting(option.name)}")
        return ", ".join(words)

    @property
    def caption(self) -> str:
        """A sentence that says how the games were played."""
        plies = "1 random ply" if self.opening == 1 else f"{self.opening} random plies"
        opening = f"after {plies}" if self.opening else "with no random opening"
        return (
            f"Each player plays itself {opening}. X moves first. "
            f"Games a row: {self.rows[0].games:,}. Seed: {self.seed}."
        )

    @property
    def caveats(self) -> list[str]:
        """A sentence for each way in which the shares could mislead."""
        sentences = []
        if repeating := sum(row.repeats for row in self.rows):
            sentences.append(
                f"In {self._some_rows(repeating)}, under half of the games are distinct. Those "
                "shares rest on few lines of play, however narrow their intervals."
            )
        if ending := [
            row.ended_in_opening / row.games for row in self.rows if row.ended_in_opening
        ]:
            sentences.append(
                f"In {self._some_rows(len(ending))}, up to {100 * max(ending):.3g}% of the games "
                "ended within the opening, before any player chose a move."
            )
        if self.opening > 1 and any(row.rules.has_swap for row in self.rows):
            sentences.append(
                "The opening leaves the swap to chance. With an opening of 1 ply, O decides."
            )
        return sentences

    def _some_rows(self, count: int) -> str:
        """Return words such as "3 of the 8 rows"."""
        total = len(self.rows)
        return "every row" if count == total else f"{count} of the {total} rows"

    def to_json(self) -> dict[str, Any]:
        """Return what `sweep --json` prints."""
        return {
            "rows": [self._row_json(row) for row in self.rows],
            "varied": self.varied,
            "opening": self.opening,
            "seed": self.seed,
            "left_out": self.left_out,
        }

    def _row_json(self, row: Row) -> dict[str, Any]:
        """Return a row with every field of its rules, set or not, so all have the same keys."""
        counts = row._asdict()
        del counts["rules"]
        counts["intervals"] = {result: list(bounds) for result, bounds in row.intervals.items()}
        played = {"player": row.player, "opening": self.opening, "seed": self.seed}
        return {"game": row.rules.game, **asdict(row.rules), **played, **counts}

    def _flat_rows(self) -> list[dict[str, Any]]:
        """Return the rows as a file has them, with columns for each share and its interval."""
        rows = [self._row_json(row) for row in self.rows]
        for row in rows:
            for result, (low, high) in row.pop("intervals").items():
                row[f"{result}_share"] = row[result] / row["games"]
                row[f"{result}_low"] = low
                row[f"{result}_high"] = high
        return rows

    def to_csv(self) -> bytes:
        """Return the table as CSV, under a line of headings."""
        rows = self._flat_rows()
        text = io.StringIO()
        writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        return text.getvalue().encode(errors="replace")

    def to_parquet(self) -> bytes:
        """Return the table as a Parquet file."""
        import pyarrow as pa  # here, as it is slow to import
        import pyarrow.parquet as pq

        file = io.BytesIO()
        pq.write_table(pa.Table.from_pylist(self._flat_rows()), file)
        return file.getvalue()
