"""Other people's engines as players: one child process, and a module for each protocol."""
