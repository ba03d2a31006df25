"""Text formats.

- `compact_csv`, `json_games`, `report` and `clipboard` hold games, with each move as its hash, a
  16-bit number. `common` has what they share, and `json_entries` parses both kinds of JSON.
- `tasks` writes rows for language models. `prompts` chooses their words, and `spelling` joins the
  words of many rows at once.
"""
