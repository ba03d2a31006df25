"""What every other layer shares: the batch of games, errors, versions and small helpers."""
