"""What `launcher` imports once. Nothing here may start a thread that Python knows of."""

import gc
from importlib import import_module

JOBS = ("export_folder", "generate_folder", "verify", "play", "train", "stats", "card")
OTHERS = ("api", "cli.views.statistics", "cli.views.standings", "cli.prompts")

import_module("pyarrow.parquet")
for name in (*(f"jobs.{job}" for job in JOBS), *OTHERS):
    import_module(f"connectgen.{name}")
gc.freeze()
