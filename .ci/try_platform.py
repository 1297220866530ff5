"""Try the installed package on this system: `try_platform.py RESULTS.json LINUX_RESULTS.json`.

It fails if a common job finds no machine code, or if a model differs from that of Linux by more than the manual allows.
"""

import json
import os
import runpy
import sys
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[1]
os.environ |= {"NOVIKOFF_COMPILE": "never", "NUMBA_CACHE_DIR": "no-cache", "MPLBACKEND": "agg"}
runpy.run_path(str(ROOT / "tests" / "common_jobs.py"))  # from here on, a loop without machine code is an error

import novikoff  # noqa: E402
from novikoff.cli import main  # noqa: E402
from novikoff.compiler.processors import architecture, own_level  # noqa: E402

# The largest difference from Linux that the manual allows in a score, as a share of the largest score.
MAY_DIFFER = {"probabilities": 1e-9, "rbf": 1e-9, "messages": 1e-9, "dates": 1e-9, "online probabilities": 1e-9}


def scores_by_model():
    random = np.random.default_rng(0)
    X = random.integers(-(10**6), 10**6, (20_000, 20)) / 10**5  # no function of a system's own rounds these
    y = (X[:, 0] * X[:, 1] / 5 + X[:, 2] + random.integers(-3, 3, len(X)) > 0).astype(int)
    three = y + (X[:, 3] > 2)
    models = {
        "default": novikoff.Perceptron(),
        "classic": novikoff.Perceptron(max_iter=10),
        "averaged": novikoff.AveragedPerceptron(),
        "penalised": novikoff.AveragedPerceptron(penalty="elasticnet"),
        "additive": novikoff.AdditivePerceptron(),
    }
    for name, model in models.items():
        started = time.perf_counter()
        yield name, model.fit(X, y).decision_function(X[:200])
        print(f"{name}: 20,000 x 20 rows in {time.perf_counter() - started:.2f} s")
        yield f"{name}, three classes", model.fit(X[:3000], three[:3000]).decision_function(X[:200])
    few = X[:500], three[:500]
    yield "pocket", novikoff.PocketPerceptron().fit(*few).decision_function(X[:200])
    yield "voted", novikoff.VotedPerceptron().fit(*few).decision_function(X[:200])
    yield "dual", novikoff.DualPerceptron(max_iter=5).fit(*few).decision_function(X[:200])
    yield "rbf", novikoff.DualPerceptron(kernel="rbf").fit(*few).decision_function(X[:200])
    yield "probabilities", novikoff.AveragedPerceptron(probability=True).fit(*few).predict_proba(X[:200])

    for name in "messages", "orchard":
        rows = novikoff.read(ROOT / "examples" / f"{name}.csv")
        yield name, novikoff.Perceptron().fit(rows.X, rows.y).decision_function(rows.X)
    days = [{"day": str(np.datetime64("2020-01-01") + 3 * n), "x": x} for n, x in enumerate(X[:500, 2])]
    yield "dates", novikoff.AveragedPerceptron().fit(days, y[:500]).decision_function(days)

    online = novikoff.OnlinePerceptron()
    records = [dict(enumerate(row)) for row in X[:3000].tolist()]
    answers = []
    for record, label in zip(records, y.tolist(), strict=False):
        answers.append(online.predict_one(record) or 0)
        online.learn_one(record, label)
    yield "online", answers + online.memory.state.weights.ravel().tolist()
    yield "online probabilities", [online.predict_proba_one(record)[1] for record in records[:200]]

    assert main(["tagger", str(ROOT / "examples" / "trips.conll"), "-o", "tagger.json", "--quiet"]) == 0
    yield "tagger", list(Path("tagger.json").read_bytes())


print(sys.platform, architecture(), own_level())
points = str(ROOT / "examples" / "hundred_points.txt")
assert main(["train", points, "--holdout", "20", "--plot", "boundary.png", "-o", "model.json"]) == 0
own = {name: np.ravel(scores).astype(float) for name, scores in scores_by_model()}
Path(sys.argv[1]).write_text(json.dumps({name: scores.tolist() for name, scores in own.items()}))
too_far = []
for name, scores in json.loads(Path(sys.argv[2]).read_text()).items():
    if difference := np.abs(own[name] - scores).max() / np.abs(scores).max():
        print(f"{name} differs from Linux by {difference:.1e}")
    if difference > MAY_DIFFER.get(name, 0):
        too_far.append(name)
assert not too_far, too_far
