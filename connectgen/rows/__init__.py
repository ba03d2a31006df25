"""From games to training rows.

A `recipe` says which rows to make, and `options` reads it as users write it. The `maker` turns a
batch of games into rows in two steps. It first `picks` the plies, which is cheap, and then builds
their columns, as the recipe's kind (in `kinds/`) and its `labels` say. It returns the rows with
their `counts`.

`pipeline` runs the maker on workers. `to_files` and `to_folder` are the two *sinks* of an export,
which write its rows, and `shuffling` serves both. A split divides the rows into *shares*, such as
training and test, and `survey` reads the games beforehand to keep those apart.
"""
