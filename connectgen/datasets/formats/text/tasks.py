"""Rows for language models, as JSON Lines or Arrow: a prompt, a completion and the right answers.

Up to here they are arrays like any other rows, so they are split, shuffled and turned alike.
"""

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

ROLES = {"prompt": "user", "completion": "assistant"}
MOVE_LISTS = ("legal", "best")
BY_MOVE = ("values", "plies_left")
NUMBERS = ("chance", "depth", "game_id", "ply")


@dataclass(frozen=True)
class TaskLayout:
    rules: Rules
    template: str
    is_chat: bool

    @property
    def row_bytes(self) -> int:
        """A rough size of one row as text, in which any field may be as long as a board."""
        return len(self.template) + 3 * self.rules.cells * self.template.count("{") + 400

    def _texts(self, rows: Rows) -> dict[str, Text]:
        return {
            "prompt": prompts.prompt(self.rules, self.template, rows),
            "completion": [Phrase(name_table(self.rules), rows["move"][:, None])],
            "position": prompts.prompt(self.rules, "{moves}", rows),
        }

    def _by_name(self, column: Array) -> Array:
        return column.take(prompts.in_order(self.rules), axis=1)

    def json_lines(self, rows: Rows) -> Array:
        line: list[Phrase | str] = []

        def add(name: str, *value: Phrase | str) -> None:
            line.extend([f'{", " if line else "{"}"{name}": ', *value])

        for name, text in self._texts(rows).items():
            quoted = ['"', *inside_json_string(text), '"']
            if self.is_chat and name in ROLES:
                quoted = [f'[{{"role": "{ROLES[name]}", "content": ', *quoted, "}]"]
            add(name, *quoted)
        for name in filter(rows.__contains__, MOVE_LISTS):  # neither is ever empty
            (moves,) = inside_json_string([prompts.listed(self.rules, rows[name], "")])
            assert isinstance(moves, Phrase)
            add(name, '["', moves._replace(between='", "'), '"]')
        for name in filter(rows.__contains__, BY_MOVE):
            numbers = self._by_name(rows[name])
            legal = self._by_name(rows["legal"])
            add(name, "[", Phrase.of_numbers(numbers, legal, ", "), "]")
        if "solution" in rows:
            (moves,) = inside_json_string([Phrase(name_table(self.rules), rows["solution"])])
            assert isinstance(moves, Phrase)
            add("solution", '["', moves._replace(between='", "'), '"]')
        for name in filter(rows.__contains__, NUMBERS):
            add(name, Phrase.of_numbers(rows[name]))
        return spell([*line, "}\n"], count_rows(rows))[0]

    def table(self, rows: Rows) -> Any:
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
        for name in filter(rows.__contains__, MOVE_LISTS):
            flags = self._by_name(rows[name])
            cells = prompts.in_order(self.rules)[np.nonzero(flags)[1]]
            moves = arrow.words(cells, name_table(self.rules)).cast(pa.string())
            columns[name] = arrow.lists(moves, offsets_of(flags.sum(axis=1)))
        for name in filter(rows.__contains__, BY_MOVE):
            numbers = self._by_name(rows[name])[legal]
            known = arrow.from_numpy(numbers, ~np.isnan(numbers))
            columns[name] = arrow.lists(known, offsets_of(legal.sum(axis=1)))
        if "solution" in rows:
            played = rows["solution"] != PADDING
            moves = arrow.words(rows["solution"][played], name_table(self.rules)).cast(pa.string())
            columns["solution"] = arrow.lists(moves, offsets_of(played.sum(axis=1)))
        numbered = filter(rows.__contains__, NUMBERS)
        return pa.table(columns | {name: arrow.from_numpy(rows[name]) for name in numbered})
