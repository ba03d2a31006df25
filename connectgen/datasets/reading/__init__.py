"""From what the user named to checked batches of games."""
