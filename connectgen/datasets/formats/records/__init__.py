"""Other people's game records."""
