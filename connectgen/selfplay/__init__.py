"""The loops that turn settings into batches of games."""
