"""What the commands draw: boards and tables."""
