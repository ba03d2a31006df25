"""Other people's game records, which reach a batch in four steps.

1. `archives.py` lists the files, in folders and archives.
2. A reader turns each file into `Transcripts`: lines of moves, and what the record claims of them.
   `move_lists.py` reads plain lines. `sgf_files.py` cuts SGF into records, for a game's own reader.
   `own_sgf.py` is a shortcut for the records that connectgen wrote.
3. `survey.py` finds the rules that the records share, where they state any.
4. `importing.py` plays the lines, and makes a batch of the legal ones.

`sgf_writing.py` and `move_lists.py` also write games in these forms.
"""
