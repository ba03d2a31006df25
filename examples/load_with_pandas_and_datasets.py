"""Load a dataset folder in one line. Needs pandas and datasets.

connectgen generate nineboard -n 10k -o games/
python load_with_pandas_and_datasets.py games
"""

import sys
from pathlib import Path

import datasets
import pandas

# datasets would look on the Hub for a name that is no folder here.
folder = str(Path(sys.argv[1]).resolve(strict=True))

frame = pandas.read_parquet(folder)
print(frame["result"].value_counts(normalize=True))

dataset = datasets.load_dataset(folder, split="train")
print(dataset)
print([divmod(move, 256) for move in dataset[0]["moves"]])  # as (a, b)
