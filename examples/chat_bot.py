"""A language model as a player, through any server with OpenAI's chat API. It needs `openai`.

connectgen match connect4 -p 1 --forfeit -o games.parquet \\
  -p 'program:cmd=python chat_bot.py connect4 http://127.0.0.1:8080/v1 MODEL,timeout=600,name=MODEL'

A key, if the server wants one, comes from OPENAI_API_KEY. The bot never moves in the model's place:
after an illegal or missing answer it ends, and says why. `--forfeit` counts that as a lost game.
"""

import argparse
import json
import os
import sys

import openai

import connectgen

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("game")
parser.add_argument("address", help="such as http://127.0.0.1:8080/v1")
parser.add_argument("model")
parser.add_argument("--rules", type=json.loads, default={}, help='such as {"board": 7}')
parser.add_argument("--max-tokens", type=int, default=4096, help="thinking included")
parser.add_argument("--seconds", type=float, default=120, help="to wait at each of three tries")
given = parser.parse_args()

key = os.environ.get("OPENAI_API_KEY")
client = openai.OpenAI(
    base_url=given.address, api_key=key or "none", timeout=given.seconds, max_retries=2
)
rules = {"game": given.game, **given.rules}
env = connectgen.Env(**rules)
names = connectgen.move_names(**rules)


def without_key(text):
    """Return the text with the key hidden, since a server may repeat it."""
    return text.replace(key, "...") if key else text


for line in sys.stdin:
    env.load(line)
    legal = [name for name, is_legal in zip(names, env.legal[0], strict=True) if is_legal]
    question = {"role": "user", "content": connectgen.prompt(line, **rules)[0]}
    try:
        reply = client.chat.completions.create(
            model=given.model, messages=[question], max_completion_tokens=given.max_tokens
        )
    except openai.APIError as error:
        reason = " ".join(without_key(f"{error} {error.__cause__ or ''}").split())
        sys.exit(f"The server failed: {reason[:300]}")
    if not reply.choices:
        sys.exit("The server sent no reply.")
    choice = reply.choices[0]
    if choice.finish_reason == "length":
        sys.exit(f"The model was cut off at {given.max_tokens} tokens: raise --max-tokens.")
    (move,) = connectgen.answer([choice.message.to_dict()], legal=[legal])
    if move is None:
        text = without_key(choice.message.content or "")
        sys.exit(f"The model gave no legal move: {text[-100:]!r}")
    print(move, flush=True)
