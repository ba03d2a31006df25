"""A module for each command: it takes settings or datasets, spreads the work, and reports."""
