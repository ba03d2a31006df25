"""What `launcher` imports once. Nothing here may start a thread that Python knows of."""

import gc
from importlib import import_module

import pyarrow.parquet  # noqa: F401

for _name in (
    *(
        "api",
        "jobs.export_folder",
        "jobs.generate_folder",
        "jobs.verify",
        "jobs.play",
        "jobs.train",
    ),
    *("jobs.stats", "jobs.card", "cli.views.statistics", "cli.views.standings", "cli.prompts"),
):
    import_module(f"connectgen.{_name}")
gc.freeze()
