"""Datasets that are a folder of parts."""
