"""What waits for a person: keys, clicks, `play`'s prompts and `show --replay`."""
