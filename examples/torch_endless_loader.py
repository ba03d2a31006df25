"""Fresh positions for ever, straight from self-play into a DataLoader. Needs torch."""

from itertools import islice

from torch.utils.data import DataLoader, IterableDataset, get_worker_info

import connectgen


class SelfPlay(IterableDataset):
    def __iter__(self):
        worker = get_worker_info()
        shard = (worker.id + 1, worker.num_workers) if worker else (1, 1)
        return connectgen.positions(
            game="go", player=4, sample=8, batch_size=256, seed=1, shard=shard, workers=1
        )


if __name__ == "__main__":
    for batch in islice(DataLoader(SelfPlay(), batch_size=None, num_workers=2), 4):
        print(batch["board"].shape, "from game", int(batch["game_id"][0]))
