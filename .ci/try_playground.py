"""Start the installed playground, and ask it for its page and for one run."""

import json
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

from novikoff import datasets
from novikoff.player.playground import point_set

fetch = build_opener(ProxyHandler({})).open
request = point_set("xor", *datasets.gate("xor")) | {"algorithm": "dual", "kernel": "rbf", "eta": 1}
command = sys.executable, "-m", "novikoff", "play", "--no-browser"
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
    try:
        address = server.stdout.readline().strip()
        assert b"Save player" in fetch(address).read()
        assert b"no error in 4 rows" in fetch(address + "run", json.dumps(request).encode()).read()
    finally:
        server.terminate()
