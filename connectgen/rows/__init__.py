"""From games to training rows: which plies, their columns and labels, splits and shuffles."""
