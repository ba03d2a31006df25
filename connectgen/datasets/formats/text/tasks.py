"""Rows for language models, as JSON Lines or Arrow: a prompt, a completion and the right answers.

Until they are written here, they are arrays like any other rows, so that they are split, shuffled
and augmented by the same code.
"""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from connectgen.core.batch import Array, offsets_of
from connectgen.core.rows import PADDING, Rows, count_rows
from connectgen.datasets.formats import arrow
from connectgen.datasets.formats.text import prompts
from connectgen.datasets.formats.text.spelling import Phrase, Text, inside_json_string, spell
from connectgen.games.playing.cells import name_table
from connectgen.games.spec import Rules

ROLES = {"prompt": "user", "completion": "assistant"}  # who says each, in a chat
# The columns that rows may have, by how they are written.
MOVE_LISTS = ("legal", "best")  # a flag for each cell becomes a list of names, never an empty one
BY_MOVE = ("values", "plies_left")  # a number for each cell becomes one for each legal move
NUMBERS = ("chance", "depth", "game_id", "ply")
_OTHER_BYTES = 400  # in a row besides its prompt, roughly


@dataclass(frozen=True)
class TaskLayout:
    """How rows of positions are put into words."""

    rules: Rules
    template: str  # of the prompt
    is_chat: bool  # if so, the prompt and the completion are each a list of one message

    @property
    def row_bytes(self) -> int:
        """A rough size of one row as text, in which any field may be as long as a board."""
        board_bytes = 3 * self.rules.cells
        return len(self.template) + board_bytes * self.template.count("{") + _OTHER_BYTES

    def _texts(self, rows: Rows) -> dict[str, Text]:
        """Return the columns that are text. `position` is the moves so far."""
        return {
            "prompt": prompts.prompt(self.rules, self.template, rows),
            "completion": [Phrase(name_table(self.rules), rows["move"][:, None])],
            "position": prompts.prompt(self.rules, "{moves}", rows),
        }

    def _by_name(self, column: Array) -> Array:
        """Reorder each row's cells as their names are listed."""
        return column.take(prompts.in_order(self.rules), axis=1)

    def json_lines(self, rows: Rows) -> Array:
        """Return the rows as JSON Lines, in UTF-8."""
        fields: dict[str, Text] = {}
        for name, text in self._texts(rows).items():
            value = ['"', *inside_json_string(text), '"']
            if self.is_chat and name in ROLES:
                value = [f'[{{"role": "{ROLES[name]}", "content": ', *value, "}]"]
            fields[name] = value
        for name in _present(MOVE_LISTS, rows):
            fields[name] = self._json_moves(prompts.listed(self.rules, rows[name], "").codes)
        for name in _present(BY_MOVE, rows):
            legal = self._by_name(rows["legal"])
            fields[name] = ["[", Phrase.of_numbers(self._by_name(rows[name]), legal, ", "), "]"]
        if "solution" in rows:
            fields["solution"] = self._json_moves(rows["solution"])
        for name in _present(NUMBERS, rows):
            fields[name] = [Phrase.of_numbers(rows[name])]

        line: list[Phrase | str] = []
        for name, text in fields.items():
            separator = ", " if line else "{"
            line += [f'{separator}"{name}": ', *text]
        letters, _ = spell([*line, "}\n"], count_rows(rows))
        return letters

    def _json_moves(self, cells: Array) -> Text:
        """Return each row's cells, without its padding, as a JSON list of their names."""
        return ["[", Phrase([*map(json.dumps, name_table(self.rules))], cells, ", "), "]"]

    def _arrow_moves(self, cells: Array) -> Any:
        """Return each row's cells, without its padding, as an Arrow list of their names."""
        filled = cells != PADDING
        names = arrow.words(cells[filled], name_table(self.rules)).cast(pa.string())
        return arrow.lists(names, offsets_of(filled.sum(axis=1)))

    def table(self, rows: Rows) -> Any:
        """Return the rows as an Arrow table, with the columns that `json_lines` has."""
        count = count_rows(rows)
        legal = self._by_name(rows["legal"])
        columns = {}
        for name, text in self._texts(rows).items():
            letters, offsets = spell(text, count)
            buffers = pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(letters)
            columns[name] = pa.StringArray.from_buffers(count, *buffers)
            if self.is_chat and name in ROLES:
                role = arrow.words(np.zeros(count, np.int32), [ROLES[name]]).cast(pa.string())
                message = pa.StructArray.from_arrays([role, columns[name]], ["role", "content"])
                columns[name] = arrow.lists(message, np.arange(count + 1, dtype=np.int32))
        for name in _present(MOVE_LISTS, rows):
            columns[name] = self._arrow_moves(prompts.listed(self.rules, rows[name], "").codes)
        for name in _present(BY_MOVE, rows):
            numbers = self._by_name(rows[name])[legal]
            known = arrow.from_numpy(numbers, ~np.isnan(numbers))
            columns[name] = arrow.lists(known, offsets_of(legal.sum(axis=1)))
        if "solution" in rows:
            columns["solution"] = self._arrow_moves(rows["solution"])
        for name in _present(NUMBERS, rows):
            columns[name] = arrow.from_numpy(rows[name])
        return pa.table(columns)


def _present(names: tuple[str, ...], rows: Rows) -> list[str]:
    """Return those of the columns that the rows have."""
    return [name for name in names if name in rows]
