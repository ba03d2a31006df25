"""The example bot, against a stand-in for a language model's server on the loopback address."""

import json
import os
import re
import shlex
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from helpers import ROOT, cli

pytestmark = pytest.mark.slow

KEY = "sk-stand-in-secret"
ENV = {"OPENAI_API_KEY": KEY, "NO_PROXY": "*"}


class StandIn(BaseHTTPRequestHandler):
    """It follows the server's `script`, and after that names the first legal move."""

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.keys.add(self.headers["Authorization"])
        first = re.search(r"legal moves are: (\d)", asked["messages"][0]["content"])[1]
        step = self.server.script.pop(0) if self.server.script else f"I play **{first}**."
        time.sleep(2 * (step == "slow"))
        body = {"choices": [{"message": {"role": "assistant", "content": step}}]}
        if step == "cut off":
            body = {"choices": [{"message": {"content": "1"}, "finish_reason": "length"}]}
        if "max_tokens" in asked:  # which OpenAI's reasoning models reject
            step = 400
        self.server.limit = asked.get("max_completion_tokens")
        if isinstance(step, int):
            body = {"error": {"message": f"Incorrect key: {KEY}"}}
        with suppress(OSError):  # the client has given up on a slow reply
            self.send_response(step if isinstance(step, int) else 200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.script = []
        server.keys = set()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def bot_for(server):
    address = f"http://127.0.0.1:{server.server_port}/v1"
    return [sys.executable, f"{ROOT}/examples/chat_bot.py", "tictactoe", address, "any"]


def ask_once(server, *options):
    """Run the bot on one position, in which X has taken the centre."""
    line = [*bot_for(server), *options]
    return subprocess.run(line, input="5\n", capture_output=True, text=True, env=os.environ | ENV)


def test_the_limit_is_sent_as_reasoning_models_take_it(server):
    assert ask_once(server, "--max-tokens", "77").stdout == "1\n"
    assert server.limit == 77


def test_the_servers_reason_is_shown_without_the_key(server):
    server.script = [401]
    assert "Incorrect key: ..." in ask_once(server).stderr


def test_a_reply_that_was_cut_off_is_not_played(server):
    server.script = ["cut off"]
    done = ask_once(server)
    assert done.stdout == ""
    assert "raise --max-tokens" in done.stderr


def test_failures_are_retried_or_counted_and_the_key_is_never_shown(server):
    server.script = [500, "slow", None, "42", 401]
    bot = shlex.join([*bot_for(server), "--seconds", "1"])
    line = f"match tictactoe -p {shlex.quote(f'program:cmd={bot}')} -p 1 -n 6 -j 1 --forfeit"
    done = cli(f"{line} --json -o g.parquet", env=ENV)
    assert json.loads(done.out)["forfeits"] == 3
    assert server.keys == {f"Bearer {KEY}"}
    assert all(cause in done.err for cause in ("no legal move: ''", "no legal move: '42'", "401"))
    assert KEY not in done.out + done.err
    assert KEY.encode() not in Path("g.parquet").read_bytes()
