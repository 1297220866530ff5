"""Where the loops' machine code comes from, and that nothing wrong can reach it."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import joblib
import numpy as np
import pytest
from llvmlite import binding
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import nnls

import novikoff
from novikoff.base.arrays import read_only
from novikoff.compiler import loading, machine_code, processors
from novikoff.compiler.running import Loop
from novikoff.loops import shuffling
from novikoff.proofs import solver

# The build has no code for orders of this type.
UNUSUAL = """
import sys, numpy
from novikoff.compiler import running
from novikoff.loops import shuffling
running.before_compiling.set(lambda: print("compiling"))
loop = running.Loop(shuffling.draw_order)
order = numpy.zeros(5, "i2")
loop(int(sys.argv[1]), numpy.arange(5, dtype="i2"), order, 0, 0)
print("numba" if "numba" in sys.modules else "machine" if loop._entries else "python", order.tolist())
"""
MIDDLING = 10**5
LARGE = 10**7


def run(script, *arguments, with_errors=False, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "NOVIKOFF_COMPILE"}
    environment |= {name: str(value) for name, value in variables.items()}
    command = sys.executable, "-c", script, *map(str, arguments)
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr if with_errors else done.stdout


@pytest.fixture(scope="module")
def order():
    plain = np.zeros(5, int)
    with np.errstate(over="ignore"):
        shuffling.draw_order(np.arange(5), plain, 0, 0)
    return f"{plain.tolist()}\n"


@pytest.mark.parametrize("level", processors.all_levels())
def test_common_jobs_find_their_code_in_the_package(tmp_path, monkeypatch, level):
    """After an edit to a loop, install the package again."""
    if processors.all_levels().index(level) < processors.all_levels().index(processors.own_level()):
        pytest.skip("this processor is too old")
    monkeypatch.chdir(tmp_path)
    script = f"from novikoff.compiler import machine_code\nmachine_code.own_level = lambda: {level!r}\n"
    script += Path(__file__).with_name("common_jobs.py").read_text("utf-8")
    assert run(script, NUMBA_CACHE_DIR=tmp_path, NOVIKOFF_COMPILE="never") == ""


@pytest.mark.parametrize(
    ("lacks", "level"),
    [("sha", "x86-64-v4"), ("avx512vl", "x86-64-v3"), ("avx512f", "x86-64-v3"), ("fma", "x86-64"), ("avx", "x86-64")],
)
def test_a_processor_gets_the_best_level_whose_features_it_has(monkeypatch, lacks, level):
    features = dict.fromkeys(processors._X86_V4.split(), True) | {lacks: False}
    monkeypatch.setattr(binding, "get_host_cpu_features", lambda: features)
    monkeypatch.setattr(binding, "get_process_triple", lambda: "x86_64-pc-windows-msvc")
    assert processors.own_level.__wrapped__() == level
    monkeypatch.setattr(binding, "get_process_triple", lambda: "arm64-apple-darwin24.1.0")
    assert processors.own_level.__wrapped__() == "generic"


# Linux fills the highest gap that fits. With one page left free above the array, a linker that maps code and constants
# apart puts them on its two sides.
BESIDE_A_LARGE_ARRAY = """
import mmap, sys, numpy, novikoff
from novikoff.compiler import loading, machine_code
loading._linker()
codes = [machine_code.unsealed(path.name, path.read_bytes()) for path in machine_code.IN_THE_PACKAGE.glob("*.bin")]
address = lambda memory: numpy.frombuffer(memory, "u1").ctypes.data
spare = [mmap.mmap(-1, 2**size) for size in range(12, 18) for _ in range(40)]
large = numpy.empty(3_200_000_000, "u1")
filling = [mmap.mmap(-1, 4096)]
while address(filling[-1]) > large.ctypes.data and len(filling) < 30_000:
    filling.append(mmap.mmap(-1, 4096))
for code in codes:
    spare.pop(0).close()
    loading.link(code, None)
print(novikoff.Perceptron().fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1]).n_updates_)
"""


def test_code_loads_beside_an_array_of_3_gb():
    assert run(BESIDE_A_LARGE_ARRAY) == "7\n"


def test_an_unusual_job_is_compiled_once_it_is_large_and_then_kept(tmp_path, order):
    assert run(UNUSUAL, 5, NUMBA_CACHE_DIR=tmp_path) == f"python {order}"
    assert run(UNUSUAL, LARGE, NUMBA_CACHE_DIR=tmp_path, NOVIKOFF_COMPILE="never") == f"python {order}"
    assert run(UNUSUAL, LARGE, NUMBA_CACHE_DIR=tmp_path) == f"compiling\nmachine {order}"
    assert run(UNUSUAL, 5, NUMBA_CACHE_DIR=tmp_path) == f"machine {order}"
    assert run(UNUSUAL, LARGE, NUMBA_CACHE_DIR=tmp_path, NOVIKOFF_COMPILE="python") == f"python {order}"

    other_processor = "from novikoff.compiler import machine_code as m; m.own_level = lambda: 'other'"
    assert run(other_processor + UNUSUAL, 5, NUMBA_CACHE_DIR=tmp_path) == f"python {order}"

    (path,) = tmp_path.glob("novikoff/*.bin")
    code = bytearray(path.read_bytes())
    code[len(code) // 2] ^= 1
    path.write_bytes(code)
    assert run(UNUSUAL, 5, NUMBA_CACHE_DIR=tmp_path, NOVIKOFF_COMPILE="always") == f"compiling\nmachine {order}"


def test_a_middling_job_does_not_wait_and_its_second_run_has_the_code(tmp_path, order):
    assert run(UNUSUAL, MIDDLING, NUMBA_CACHE_DIR=tmp_path) == f"compiling\npython {order}"
    assert run(UNUSUAL, MIDDLING, NUMBA_CACHE_DIR=tmp_path) == f"machine {order}"


def test_a_server_goes_on_answering_while_its_loop_compiles(monkeypatch):
    may_finish = threading.Event()

    def make(function, kind):
        assert may_finish.wait(60)
        return lambda *arguments: 2

    monkeypatch.delenv("NOVIKOFF_COMPILE", raising=False)
    monkeypatch.setattr(machine_code, "make", make)
    loop = Loop(lambda number: 1)
    assert {loop(1000, 0) for _ in range(5000)} == {1}
    may_finish.set()
    assert loop(LARGE, 0) == loop(1, 0) == 2


def test_numba_serves_where_our_own_way_fails(tmp_path, order, write):
    no_python = "import sys; sys.executable = 'nowhere'"
    assert run(no_python + UNUSUAL, LARGE, NUMBA_CACHE_DIR=tmp_path).endswith(f"numba {order}")
    assert run(UNUSUAL, LARGE, NUMBA_CACHE_DIR=write("no folder")).endswith(f"machine {order}")


NO_LINKER = """
import sys, numpy, novikoff
from novikoff.compiler import loading, running
def refuse(*arguments):
    raise RuntimeError
if sys.argv[1] == "numba":
    loading._linker = running.Loop._in_plain_python = refuse
    sys.executable = "nowhere"
X = numpy.random.default_rng(0).integers(-99, 99, (20_000, 20)) / 10
print(novikoff.Perceptron(max_iter=3).fit(X, X[:, 0] > X[:, 1] ** 2).coef_.tolist())
"""


def test_numbas_own_code_trains_the_same_model():
    with_theirs = run(NO_LINKER + THEIR_OWN_NUMBA, "numba", NOVIKOFF_COMPILE="always")
    assert with_theirs == run(NO_LINKER, "ours") + "3\n"


def test_without_a_compiler_a_job_still_runs(tmp_path, order):
    assert run(UNUSUAL, LARGE, NUMBA_CACHE_DIR=tmp_path, NUMBA_DISABLE_JIT=1) == f"python {order}"
    no_llvm = "import sys; sys.modules['llvmlite'] = None"
    printed = run(no_llvm + UNUSUAL, LARGE, with_errors=True, NUMBA_CACHE_DIR=tmp_path)
    assert f"python {order}This job runs slowly" in printed


def test_a_build_that_could_not_compile_says_so_on_first_use(tmp_path):
    shutil.copytree(Path(novikoff.__file__).parent, tmp_path / "novikoff", ignore=shutil.ignore_patterns("*.bin"))
    (tmp_path / "novikoff" / "compiler" / "ready" / "failure.txt").write_text("no room left")
    printed = run(UNUSUAL + UNUSUAL, 5, with_errors=True, PYTHONPATH=tmp_path, NUMBA_CACHE_DIR=tmp_path)
    assert printed.count("installed without its compiled loops") == printed.count("no room left") == 1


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


def test_a_symbol_that_is_missing_is_an_error_and_no_crash():
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    source = f"declare void @nowhere() define void @{loading.ENTRY}() {{ call void @nowhere() ret void }}"
    machine = binding.Target.from_default_triple().create_target_machine(reloc="pic")
    with pytest.raises(RuntimeError, match="symbols"):
        loading.link(machine.emit_object(binding.parse_assembly(source)), None)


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
import collections, numba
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
    assert run(NO_LINKER + THEIR_OWN_NUMBA, "ours").endswith("\n3\n")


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
