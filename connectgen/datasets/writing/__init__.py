"""From batches of games to files and folders that are replaced safely."""
