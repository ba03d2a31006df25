"""What trains: `master`'s patterns, networks, and the classic Q-table and MLP."""
