"""Learn any game from nothing, by self-play, as Gumbel AlphaZero does. Needs the `torch` extra.

python alphazero.py connect4 --minutes 10 -o net.onnx
connectgen match connect4 -p net:path=net.onnx,sims=200 -p 5 --opening 2

In each round, one thread plays games with the latest network while another trains on earlier ones.
"""

import argparse
import copy
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import nn

import connectgen

SIMS = 32  # for each move
ROUNDS_KEPT = 20
BATCH = 512
WIDTH, BLOCKS = 192, 2
LEARNING_RATE = 2e-3
HORIZON = 0.75  # the lambda of the value targets: 1 trusts only the result, and 0 only the search
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


class Network(nn.Module):
    """A residual perceptron. On a CPU it learns more in a minute than convolutions do."""

    def __init__(self, inputs, moves):
        super().__init__()
        self.stem = nn.Sequential(nn.Flatten(), nn.Linear(inputs, WIDTH), nn.ReLU())
        self.blocks = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(BLOCKS))
        self.head = nn.Linear(WIDTH, moves + 1)

    def forward(self, planes):
        hidden = self.stem(planes)
        for block in self.blocks:
            hidden = hidden + block(hidden).relu()
        outputs = self.head(hidden)
        return outputs[:, :-1], outputs[:, -1].tanh()


def player_of(network, **keys):
    frozen = copy.deepcopy(network)

    @torch.inference_mode()
    def evaluate(planes):
        return frozen(torch.from_numpy(planes).to(DEVICE))

    return connectgen.Net(evaluate, sims=SIMS, **keys)


def self_play(rules, count, player, seed, opening):
    """A round of games, as the tensors to train on. Random openings show it unusual positions."""
    games = connectgen.generate(
        games=count, player=player, opening=opening, seed=seed, targets=True, **rules
    )
    (rows,) = connectgen.positions(
        games, label="recorded", extra=["planes", "next"], augment=True, batch_size=10**9, workers=1
    )
    columns = rows["planes"], rows["legal"], rows["policy"], value_targets(rows)
    return [torch.from_numpy(column) for column in columns]


def value_targets(rows):
    """From each game's end backward, blend the search's value with the next row's target."""
    images = np.sum((rows["game_id"] == rows["game_id"][0]) & (rows["ply"] == rows["ply"][0]))
    targets = rows["outcome"].astype(np.float32)
    for ply in np.unique(rows["ply"])[::-1]:
        at = np.flatnonzero((rows["ply"] == ply) & ~rows["done"])
        targets[at] = (1 - HORIZON) * rows["value"][at] - HORIZON * targets[at + images]
    return targets


def train_step(network, optimiser, rounds):
    picks = [rounds[number] for number in np.random.randint(len(rounds), size=4)]
    places = [torch.randint(len(each[0]), (BATCH // 4,)) for each in picks]
    planes, legal, policy, target = (
        torch.cat([each[column][at] for each, at in zip(picks, places, strict=True)]).to(DEVICE)
        for column in range(4)
    )
    logits, value = network(planes.float())
    loss = nn.functional.cross_entropy(logits.masked_fill(~legal, -1e4), policy)
    loss = loss + 2 * (value - target).square().mean()
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    return loss.item()


def strength(rules, network):
    scores = []
    for skill in (1, 3, 5):
        report = connectgen.match(players=[player_of(network), skill], opening=2, seed=0, **rules)
        scores.append(f"{report['pairs'][0]['score']:4.0%} against skill {skill}")
    return ", ".join(scores)


def learn(rules, seconds, games):
    env = connectgen.Env(**rules)
    example, cells = torch.from_numpy(env.planes).float(), env.board.size
    network = Network(example.numel(), cells + 1).to(DEVICE)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    rounds = deque([self_play(rules, games, player_of(network, noise=1), 0, 0)], ROUNDS_KEPT)
    began, played, reported = time.monotonic(), 1, 0
    with ThreadPoolExecutor(1) as thread:
        while (progress := (time.monotonic() - began) / seconds) < 1:
            opening = np.random.randint(cells // 3)
            player = player_of(network, noise=1)
            playing = thread.submit(self_play, rules, games, player, played, opening)
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(1, 2.02 - 2 * progress)
            for _ in range(8 * len(rounds[-1][0]) // BATCH + 1):  # any more would overfit
                loss = train_step(network, optimiser, rounds)
                if playing.done():
                    break
            rounds.append(playing.result())
            played += 1
            if progress >= reported:
                print(f"{played * games:9,} games, loss {loss:.2f}: {strength(rules, network)}")
                reported += 0.1
    print(f"{played * games:9,} games in all:    {strength(rules, network)}")
    return network.cpu().eval(), example


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("game")
    parser.add_argument("--board")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument(
        "--games", type=int, default=1024, help="in each round; fewer suit long games"
    )
    parser.add_argument("-o", "--output", default="net.onnx")
    given = parser.parse_args()
    torch.set_num_threads(1)  # one core plays, and one trains
    torch.set_flush_denormal(True)
    rules = {"game": given.game, "board": given.board}
    network, example = learn(rules, 60 * given.minutes, given.games)
    torch.onnx.export(
        network,
        (example.repeat(2, 1, 1, 1),),
        given.output,
        output_names=["logits", "value"],
        dynamic_shapes=({0: torch.export.Dim("positions")},),
        external_data=False,
        verbose=False,
    )
    print(f"It plays as net:path={given.output}")


if __name__ == "__main__":
    main()
