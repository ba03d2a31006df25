"""Datasets that are a folder: `_manifest.json`, and numbered Parquet files called parts.

`folder` reads a folder of games, and `row_checks` checks one of training rows. `writer` is the
one way to write either. It locks and replaces the folder through `claim`, asks `continuing`
whether a begun folder may go on, and keeps temporary files in the forms of `scratch`. `sink`
hands it games that come as one stream, and `game_parts` writes one part of games.
"""
