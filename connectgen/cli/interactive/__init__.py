"""What waits for a person.

keyboard.py reads keys and clicks. replay.py uses it to step through a game for `show --replay`.
prompts.py is the conversation of `play`, which it holds on one of the two screens of screens.py.
"""
