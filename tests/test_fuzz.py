"""Damaged files give a result or a clean error, and nothing else."""

import json
import os
import random
from pathlib import Path

import pytest
from test_reading import FORMS

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "100"))
MODELS = sorted((Path(__file__).parent / "fixtures").glob("models-*/*.json"))
PIECES = [
    *'",;|\t \n\r#:-+.e0?%\0',
    '""',
    "1e999",
    "nan",
    "9" * 30,
    "é",
    "\ufeff",
    "qid:1",
    "\n\n",
    "id",
    "\u2028",
    "\x0c",
]
VALUES = [None, True, -1, 0, 1, 2, 10**12, 10**30, 0.5, 1e308, "", "x", "nan", [], [0], [[1]], {}, [10**9], ["a", 1]]


def damaged(content, chance):
    data = bytearray(content if isinstance(content, bytes) else content.encode())
    for _ in range(chance.choice([1, 1, 2, 6])):
        start = chance.randrange(len(data) + 1)
        insert = chance.choice([b"", chance.randbytes(1), *[chance.choice(PIECES).encode()] * 4, data[:start][-20:]])
        data[start : start + chance.choice([0, 0, 1, 1, 5, 200])] = insert
    return bytes(data)


def test_readers(cli, write):
    sources = [
        *FORMS.values(),
        *["+1 1:0.5 3:2\n-1 2:1 # note\n1 qid:3 1:1\n-1\n"] * 6,
        *["1 2 1\n3 4 -1\n0 1 1\n"] * 4,
    ]
    codes = []
    for seed in range(ROUNDS):
        chance = random.Random(seed)
        source = chance.choice(sources)
        cli("train", write(source), "-o", "m.json")
        path, flags = write(damaged(source, chance)), ["--skip-bad-lines"] * (seed % 3 == 0)
        print(f"seed {seed}")
        codes += [
            cli(*command, path, *flags).code
            for command in (["train", "--max-iter", 2], ["predict", "m.json"], ["evaluate", "m.json"])
        ]
    assert set(codes) == {0, 2}


def places(node):
    for key in node if isinstance(node, dict) else range(min(len(node), 2)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def rows_for(model):
    if model.parent.name == "models-1":
        return model.with_name("rows.csv")
    return model.with_name("table.csv" if "table" in model.stem else "numbers.csv")


def commands_for(model, path):
    """Those that use the model, and go on training it, from its copy at `path`."""
    rows = rows_for(model)
    if "online" in model.stem:
        return [["predict", path, rows], ["online", rows, "--warm-start", path]]
    figures = ["--scores", "--probabilities"] if "calibrated" in model.stem else ["--scores"]
    return [["predict", path, rows, *figures], ["train", rows, "--warm-start", path, "--max-iter", 1]]


@pytest.mark.parametrize("model", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_the_model_loader(model, cli, write):
    codes = []
    for seed in range(ROUNDS // 4):
        chance, document = random.Random(f"{model.stem} {seed}"), json.loads(model.read_text("utf-8"))
        node, key = chance.choice(list(places(document)))
        if seed % 7:
            node[key] = chance.choice(VALUES)
        else:
            del node[key]
        path = write(json.dumps(document) if seed % 10 else damaged(model.read_bytes(), chance), "m.json")
        print(f"seed {seed}: {key}")
        codes += [cli(*command).code for command in commands_for(model, path)]
    assert set(codes) == {0, 2}
