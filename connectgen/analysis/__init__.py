"""What can be learned from games: statistics, variety, faults and ratings."""
