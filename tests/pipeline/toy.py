"""A user's script for the tests. Files beside it make it misbehave, and `ledger` lists what it was asked."""

import json
import os
import random
import sys
import time
from pathlib import Path

action, seed, model, *rest = sys.argv[1:]


def note(event):
    with open("ledger", "a") as stream:
        stream.write(f"{event} {Path(model).parent.name}\n")


def told(what):
    return os.path.exists(what) or os.path.exists(f"{what}-{seed}")


if action == "train":
    note("start")
    if told("greedy"):
        os.remove(f"greedy-{seed}")
        os.kill(os.getpid(), 9)
    if told("fail"):
        sys.exit("the loss became NaN")
    if os.environ["RUNSPREAD_RESUME"] != "1":
        Path(model, "checkpoint").write_text("half")
        while told("hold"):
            time.sleep(0.05)
    time.sleep(0.2 if told("dawdle") else 0)
    state = 0 if told("deaf") else random.random() if told("unseeded") else int(seed)
    words = [word for word in rest if not os.path.isabs(word)]
    kept = {"state": state, "arguments": words, "gpu": os.environ.get("CUDA_VISIBLE_DEVICES")}
    Path(model, "weights").write_text(json.dumps(kept))
    note("end")
else:
    rng = random.Random(json.loads(Path(model, "weights").read_text())["state"])
    lines = Path(rest[0]).read_bytes().decode().split("\n")[: -2 if told("short") else -1]
    kept = [" ".join(word if rng.random() < 0.8 else "<unk>" for word in line.split(" ")) for line in lines]
    Path(rest[1]).write_bytes("".join(line + "\n" for line in kept).encode())
