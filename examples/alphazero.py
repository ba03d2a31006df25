"""Your own AlphaZero loop, around `connectgen.Net`. It needs the `torch` extra.

python alphazero.py connect4 --minutes 10 -o net.onnx
connectgen match connect4 -p net:path=net.onnx,sims=200 -p 5

`connectgen train net` learns faster. Start from here when the network or the loss must be yours.
"""

import argparse
import time
from collections import deque

import torch
from torch import nn

import connectgen

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("game")
parser.add_argument("--board")
parser.add_argument("--minutes", type=float, default=10)
parser.add_argument("--games", type=int, default=256, help="in each round")
parser.add_argument("-o", "--output", default="net.onnx")
given = parser.parse_args()
rules = {"game": given.game, "board": given.board}


class Network(nn.Module):
    """Planes in; a logit for each cell and the pass, and a value, out."""

    def __init__(self, inputs, moves):
        super().__init__()
        hidden = [nn.Linear(inputs, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU()]
        self.layers = nn.Sequential(nn.Flatten(), *hidden, nn.Linear(256, moves + 1))

    def forward(self, planes):
        outputs = self.layers(planes)
        return outputs[:, :-1], outputs[:, -1].tanh()


env = connectgen.Env(**rules, games=2)
example = torch.from_numpy(env.planes).float()
network = Network(example[0].numel(), env.legal.shape[1])
optimiser = torch.optim.AdamW(network.parameters(), 1e-3, weight_decay=0.1)


@torch.no_grad()
def evaluate(planes):
    return network(torch.from_numpy(planes))


latest, deadline = deque(maxlen=10), time.monotonic() + 60 * given.minutes
while not latest or time.monotonic() < deadline:
    # Play, keeping what each search found. The noise makes it try other moves.
    player = connectgen.Net(evaluate, sims=32, noise=1)
    latest.append(
        connectgen.generate(**rules, games=given.games, player=player, opening=2, targets=True)
    )
    # Learn from a sample of the latest rounds, in all their mirror images.
    asked = {"label": "recorded", "extra": ["planes"], "augment": True, "shuffle": 100_000}
    for rows in connectgen.positions(list(latest), sample=4, batch_size=256, **asked):
        rows = {name: torch.from_numpy(column) for name, column in rows.items()}
        logits, value = network(rows["planes"].float())
        loss = nn.functional.cross_entropy(logits.masked_fill(~rows["legal"], -1e4), rows["policy"])
        loss += nn.functional.mse_loss(value, (rows["outcome"] + rows["value"]) / 2)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

report = connectgen.match(**rules, players=[connectgen.Net(evaluate), 5], seed=0)
print(f"It scores {report['pairs'][0]['score']:.0%} against skill 5.")
axes = ({0: torch.export.Dim("positions")},)
torch.onnx.export(
    network.eval(),
    (example,),
    given.output,
    dynamic_shapes=axes,
    external_data=False,
    verbose=False,
)
