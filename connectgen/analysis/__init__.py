"""What can be learned from games: statistics, faults, symmetries, ratings, training rows."""
