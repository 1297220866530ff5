"""Where the loops' machine code comes from, and that nothing wrong can reach it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import nnls

import novikoff
from novikoff.base.arrays import read_only
from novikoff.loops import machine_code, shuffling
from novikoff.loops.running import Loop
from novikoff.proofs import solver

# The build has no code for orders of this type.
UNUSUAL = """
import sys, numpy
from novikoff.loops import machine_code
from novikoff.loops import running
from novikoff.loops import shuffling
machine_code.before_compiling.set(lambda: print("compiling"))
loop = running.Loop(shuffling.draw_order)
order = numpy.zeros(5, "i2")
loop(int(sys.argv[1]), numpy.arange(5, dtype="i2"), order, 0, 0)
print("machine" if loop._entries else "python", order.tolist())
assert "numba" not in sys.modules
"""
LARGE = 10**7


def run(script, *arguments, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "NOVIKOFF_COMPILE"}
    environment |= {name: str(value) for name, value in variables.items()}
    command = sys.executable, "-c", script, *map(str, arguments)
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def order():
    plain = np.zeros(5, int)
    with np.errstate(over="ignore"):
        shuffling.draw_order(np.arange(5), plain, 0, 0)
    return f"{plain.tolist()}\n"


COMMON_JOBS = """
import sys, warnings, numpy as np, pandas as pd
from scipy import sparse
import novikoff
from novikoff import *
from novikoff.loops import running

def refuse(loop, *arguments):
    raise AssertionError(f"{loop.function.__name__} has no code for {running.kind_of(arguments)}")
running.Loop._in_plain_python = refuse
warnings.simplefilter("ignore")

random = np.random.default_rng(0)
X = random.normal(size=(60, 4))
models = [
    Perceptron(), Perceptron(max_iter=3, shuffle=True, trace=True), AveragedPerceptron(class_weight="balanced"),
    AveragedPerceptron(penalty="l1"), Perceptron(pick="all", max_iter=2), PocketPerceptron(max_iter=2),
    VotedPerceptron(), DualPerceptron(kernel="rbf", max_iter=2), AveragedPerceptron(probability=True),
    AdditivePerceptron(),
]
wide = sparse.csr_array(X)
wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
for rows in X, X.astype("f4"), X[:, :1], wide, wide.astype("f4"), pd.DataFrame(X).assign(kind=list("abc") * 20):
    for classes in 2, 3:
        y = random.integers(classes, size=60)
        for model in models[: -1 if sparse.issparse(rows) and rows.dtype == "f4" else None]:
            model.fit(rows, y).decision_function(rows)
            model.predict(rows[:1])
        AveragedPerceptron().partial_fit(rows, y).partial_fit(rows[:1], y[:1])
long = pd.DataFrame(random.normal(size=(40_000, 3)))
Perceptron(max_iter=50).fit(long, long[0] > 0.1).predict(long)
Perceptron().fit(["good film", "bad film"], [1, 0]).predict(["good"])
OnlinePerceptron().learn_one({"a": 1.0, "b": "two words"}, True)
novikoff.read(sys.argv[1])
for tokens in ["a", "b"], [{"a": 2.0}, {"b": "c"}]:
    StructuredPerceptron().fit([tokens], [[0, 1]]).predict([tokens])
assert "numba" not in sys.modules
"""


def test_common_jobs_find_their_code_in_the_package(tmp_path, write):
    """After an edit to a loop, install the package again."""
    run(COMMON_JOBS, write("1 1:2\n-1 2:3\n", "rows.svm"), NUMBA_CACHE_DIR=tmp_path, NOVIKOFF_COMPILE="never")


def test_an_unusual_job_is_compiled_once_it_is_large_and_then_kept(tmp_path, order):
    assert run(UNUSUAL, 5, NUMBA_CACHE_DIR=tmp_path) == f"python {order}"
    assert run(UNUSUAL, LARGE, NUMBA_CACHE_DIR=tmp_path, NOVIKOFF_COMPILE="never") == f"python {order}"
    assert run(UNUSUAL, LARGE, NUMBA_CACHE_DIR=tmp_path) == f"compiling\nmachine {order}"
    assert run(UNUSUAL, 5, NUMBA_CACHE_DIR=tmp_path) == f"machine {order}"
    assert run(UNUSUAL, LARGE, NUMBA_CACHE_DIR=tmp_path, NOVIKOFF_COMPILE="python") == f"python {order}"

    other_processor = "from novikoff.loops import machine_code as m; m.processor = lambda: ('', '', '+other')"
    assert run(other_processor + UNUSUAL, 5, NUMBA_CACHE_DIR=tmp_path) == f"python {order}"

    (path,) = tmp_path.glob("novikoff/*.bin")
    code = bytearray(path.read_bytes())
    code[len(code) // 2] ^= 1
    path.write_bytes(code)
    assert run(UNUSUAL, 5, NUMBA_CACHE_DIR=tmp_path, NOVIKOFF_COMPILE="always") == f"compiling\nmachine {order}"


def test_any_failure_falls_back(tmp_path, order, write):
    assert run(UNUSUAL, LARGE, NUMBA_CACHE_DIR=tmp_path, NUMBA_DISABLE_JIT=1) == f"python {order}"
    no_python = "import sys; sys.executable = 'nowhere'"
    assert run(no_python + UNUSUAL, LARGE, NUMBA_CACHE_DIR=tmp_path).endswith(f"python {order}")
    no_llvm = "import sys; sys.modules['llvmlite'] = None"
    assert run(no_llvm + UNUSUAL, LARGE, NUMBA_CACHE_DIR=tmp_path).endswith(f"python {order}")
    assert run(UNUSUAL, LARGE, NUMBA_CACHE_DIR=write("no folder")).endswith(f"machine {order}")


def test_an_edit_to_a_loop_takes_effect(tmp_path):
    shutil.copytree(Path(novikoff.__file__).parent, tmp_path / "novikoff")
    weights = tmp_path / "novikoff" / "loops" / "weights.py"
    weights.write_text(weights.read_text("utf-8").replace("bias_step * example.bias_rate", "0.0"), "utf-8")
    script = "import novikoff; print(novikoff.Perceptron(max_iter=3).fit([[1], [2], [3]], [0, 1, 1]).intercept_)"
    assert novikoff.Perceptron(max_iter=3).fit([[1], [2], [3]], [0, 1, 1]).intercept_ != 0
    assert run(script, PYTHONPATH=tmp_path) == "[0.]\n"


def test_no_wrong_array_reaches_machine_code(engine):
    engine("always")
    active = np.arange(4, dtype=np.int32)
    loop = Loop(shuffling.draw_order)
    loop(0, active, active.copy(), 0, 0)
    (entry,) = loop._entries
    unaligned = np.zeros(17, np.uint8)[1:].view(np.int32)
    spaced = np.zeros(8, np.int32)[::2]
    misfits = active.astype(np.int64), active.astype(">i4"), read_only(active), spaced, unaligned, active[None], [0], 0
    for misfit in misfits:
        assert entry(active, misfit, 0, 0) is None
    assert entry(active, active.copy(), 0.5, 0) is None
    assert entry(active, active.copy(), 0) is None
    with pytest.raises(OverflowError):
        entry(active, active.copy(), 2**70, 0)
    assert entry(active, active.copy(), np.int8(0), 0) == 0


def test_a_symbol_that_is_missing_is_an_error_and_no_crash(tmp_path):
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    source = f"declare void @nowhere() define void @{machine_code.ENTRY}() {{ call void @nowhere() ret void }}"
    machine = binding.Target.from_default_triple().create_target_machine(reloc="pic")
    code = machine.emit_object(binding.parse_assembly(source))
    (tmp_path / "odd.bin").write_bytes(machine_code.seal_of("odd.bin", code) + code)
    assert machine_code.load_file(tmp_path / "odd.bin", None) is None


def test_an_online_model_from_a_read_only_map_goes_on(tmp_path):
    model = novikoff.OnlinePerceptron()
    row = dict.fromkeys(range(30_000), 1.0)
    model.learn_one(row, "a")
    model.learn_one({0: -1.0}, "b")
    joblib.dump(model, tmp_path / "model")
    mapped = joblib.load(tmp_path / "model", mmap_mode="r")
    for each in model, mapped:
        each.learn_one(row, "a")
    assert (mapped.predict_one(row), mapped.n_updates_) == (model.predict_one(row), model.n_updates_)


THEIR_OWN_NUMBA = """
import collections, numpy, novikoff
novikoff.AveragedPerceptron().fit(numpy.random.default_rng(0).normal(size=(10**5, 5)), numpy.arange(10**5) % 2)
import numba
print(numba.njit(lambda t: t.entry + t.span)(collections.namedtuple("T", "entry span")(1, 2)))
"""
FORK = """
import os, signal, pandas, novikoff
days = pandas.date_range("2024-01-01", periods=2000).strftime("%d %b %Y")
frame = pandas.DataFrame({"day": days, "price": [f"${n:,}" for n in range(2000)]})
model = novikoff.AveragedPerceptron().fit(frame, [n < 900 for n in range(2000)])
answers = model.predict(frame).tolist()
if not os.fork():
    signal.alarm(30)
    os._exit(model.predict(frame).tolist() != answers or model.predict(frame[:1]).tolist() != answers[:1])
print(os.wait()[1])
"""


def test_the_users_own_numba_is_left_alone():
    assert run(THEIR_OWN_NUMBA) == "3\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_worker_answers():
    assert run(FORK) == "0\n"


@pytest.mark.parametrize(("choice", "largest"), [("python", 8), ("always", 60)])
def test_least_squares_agree_with_scipys(engine, choice, largest):
    engine(choice)
    random = np.random.default_rng(0)
    for _ in range(100):
        A = random.normal(random.random(), size=random.integers(1, largest, 2)).round(random.integers(3))
        weights, residual = solver._nearest_point(A, 0)
        equations = np.vstack([A.T, np.ones(len(A))])
        target = np.eye(len(equations))[-1]
        assert weights.min() >= 0
        assert_allclose([residual, np.linalg.norm(equations @ weights - target)], nnls(equations, target)[1], atol=1e-9)


@pytest.mark.parametrize(("choice", "count"), [("python", 200), ("always", 50_000)])
def test_numbers_are_rounded_as_python_rounds_them(engine, choice, count, write):
    engine(choice)
    random = np.random.default_rng(0)
    values = random.normal(size=count) * 10.0 ** random.integers(-70, 70, count)
    words = [f"{value:.{random.integers(22)}{random.choice(list('feg'))}}" for value in values]
    words += ["9007199254740993", "9007199254740993.0", "4503599627370497.5", ".5", "5.", "+1E+2", "1e-400", "-0"]
    rows = novikoff.read(write("".join(f"{n % 2} 1:{word}\n" for n, word in enumerate(words)), "rows.svm"))
    assert_array_equal(rows.X.toarray()[:, 0], list(map(float, words)))
