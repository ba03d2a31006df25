"""The example bot, against a stand-in for a language model's server on the loopback address."""

import json
import re
import shlex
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


class StandIn(BaseHTTPRequestHandler):
    """It follows the server's `script`, and after that names the first legal move."""

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.keys.add(self.headers["Authorization"])
        first = re.search(r"legal moves are: (\d)", asked["messages"][0]["content"])[1]
        step = self.server.script.pop(0) if self.server.script else f"I play **{first}**."
        time.sleep(2 * (step == "slow"))
        body = {"choices": [{"message": {"role": "assistant", "content": step}}]}
        if isinstance(step, int):
            body = {"error": {"message": f"Incorrect key: {KEY}"}}
        with suppress(OSError):  # the client has given up on a slow reply
            self.send_response(step if isinstance(step, int) else 200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


def test_failures_are_retried_or_counted_and_the_key_is_never_shown():
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.script, server.keys = [500, "slow", None, "42", 401], set()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/v1"
        bot = f"{sys.executable} {ROOT}/examples/chat_bot.py tictactoe {address} any --seconds 1"
        line = f"match tictactoe -p {shlex.quote(f'program:cmd={bot}')} -p 1 -n 6 -j 1 --forfeit"
        done = cli(f"{line} --json -o g.parquet", env={"OPENAI_API_KEY": KEY, "NO_PROXY": "*"})
        server.shutdown()
    assert json.loads(done.out)["forfeits"] == 3 and server.keys == {f"Bearer {KEY}"}
    assert all(cause in done.err for cause in ("no legal move: ''", "no legal move: '42'", "401"))
    assert KEY not in done.out + done.err and KEY.encode() not in Path("g.parquet").read_bytes()
