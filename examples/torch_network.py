"""A small policy-and-value network for Connect Four, which then plays a match. Needs torch.

connectgen generate connect4 -p 4 -p 5 -n 20k --seed 1 -o games.parquet
connectgen export games.parquet --as positions --split 90,10 -o rows.npz
python torch_network.py rows.train.npz rows.test.npz
connectgen match connect4 -p python:fn=torch_network.policy -p 1 -p 3 -n 1000
"""

import sys
from functools import cache

import numpy as np
import torch
from torch import nn

WEIGHTS = "network.pt"
WIDTH = 32


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(2, WIDTH, 5, padding=2),
            nn.ReLU(),
            nn.Conv2d(WIDTH, WIDTH, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(WIDTH, WIDTH, 3, padding=1),
            nn.ReLU(),
        )
        self.by_cell = nn.Conv2d(WIDTH, 1, 1)
        self.pass_and_value = nn.Linear(WIDTH, 2)

    def forward(self, board, legal):
        hidden = self.body(torch.stack([board > 0, board < 0], dim=1).float())
        passing, value = self.pass_and_value(hidden.mean(dim=(2, 3))).split(1, dim=1)
        logits = torch.cat([self.by_cell(hidden).flatten(1), passing], dim=1)
        return logits.masked_fill(~legal, -torch.inf), value.tanh().squeeze(1)


def load(path):
    rows = np.load(path)
    return [torch.from_numpy(rows[name]) for name in ("board", "legal", "move", "outcome")]


def train(training_path, test_path, epochs=2):
    torch.manual_seed(0)
    network, training, test = Network(), load(training_path), load(test_path)
    optimiser = torch.optim.Adam(network.parameters(), 3e-3)
    for epoch in range(epochs):
        for rows in torch.randperm(len(training[0])).split(256):
            board, legal, move, outcome = (column[rows] for column in training)
            logits, value = network(board, legal)
            loss = (
                nn.functional.cross_entropy(logits, move.long()) + (value - outcome).square().mean()
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        with torch.no_grad():
            logits, _ = network(*test[:2])
        print(
            f"epoch {epoch + 1}: {(logits.argmax(1) == test[2]).float().mean():.1%} of test moves"
        )
    torch.save(network.state_dict(), WEIGHTS)


@cache
def trained():
    torch.set_num_threads(1)  # each worker has a core
    network = Network()
    network.load_state_dict(torch.load(WEIGHTS, weights_only=True))
    return network


@torch.no_grad()
def policy(board, legal):
    """What `python:fn=torch_network.policy` calls, with hundreds of positions at once."""
    logits, _ = trained()(torch.from_numpy(board), torch.from_numpy(legal))
    return (4 * logits).softmax(dim=1).numpy()


if __name__ == "__main__":
    train(*sys.argv[1:])
