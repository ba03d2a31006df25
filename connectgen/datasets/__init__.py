"""Folders of parts, of games or of rows, with one driver for both; and their cards."""
