"""Text formats that hold moves as hashes: CSV, JSON and clipboard strings."""
