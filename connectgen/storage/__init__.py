"""Datasets on disk: formats, reading, writing, folders, and replacing them safely."""
