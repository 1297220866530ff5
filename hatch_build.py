"""The build compiles the loops for the kinds of job that users commonly run.

tests/test_machine_code.py checks that those jobs find their code. Without it the package still works.
"""

import os
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import repeat
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_MOST_COMPILERS = 4


class ReadyLoops(BuildHookInterface):
    def initialize(self, version, build_data):
        self._scratch = Path(tempfile.mkdtemp())
        sys.path.insert(0, str(Path(self.root, "src")))
        from novikoff.compiler.running import BUILD_FAILURE

        try:
            files = _machine_code()
        except Exception as error:  # pip hides what a build prints, so the package tells of it on first use
            self.app.display_warning(f"The build could not compile the loops: {error}")
            files = {Path(BUILD_FAILURE).name: (str(error).strip() or repr(error)).splitlines()[-1].encode()}
        if version == "editable":
            _put_in_the_source_tree(files)
            return
        for name, code in files.items():
            (self._scratch / name).write_bytes(code)
            build_data["force_include"][str(self._scratch / name)] = f"novikoff/compiler/ready/{name}"
        build_data["pure_python"] = False
        build_data["infer_tag"] = True

    def finalize(self, version, build_data, artifact_path):
        shutil.rmtree(self._scratch)


def _machine_code():
    """Each file's content, by name. What an editable install or the user's cache holds is used again."""
    from novikoff.compiler import machine_code
    from novikoff.compiler.kinds import kind_of
    from novikoff.compiler.processors import all_levels

    files = {}
    for folder in machine_code.folders():
        for path in folder.glob("*.bin"):
            with suppress(OSError, ValueError):
                files[path.name] = machine_code.sealed(path.name, machine_code.unsealed(path.name, path.read_bytes()))
    wanted = []
    shares = [[] for _ in range(min(os.cpu_count() or 1, _MOST_COMPILERS))]
    for number, calls in enumerate(_common_calls()):
        for function, *arguments in calls:
            kind = kind_of(tuple(arguments))
            names = [machine_code.name_of(function, kind, level) for level in all_levels()]
            wanted += names
            if not files.keys() >= set(names):
                shares[number % len(shares)].append((function, kind))
    with ThreadPoolExecutor() as pool:
        for compiled in pool.map(machine_code.compile_all, filter(None, shares), repeat(all_levels())):
            files |= compiled
    return {name: files[name] for name in wanted}


def _put_in_the_source_tree(files):
    from novikoff.compiler.machine_code import IN_THE_PACKAGE

    IN_THE_PACKAGE.mkdir(exist_ok=True)
    for path in IN_THE_PACKAGE.iterdir():
        if path.name not in files:
            path.unlink()
    for name, code in files.items():
        (IN_THE_PACKAGE / name).write_bytes(code)


def _common_calls():
    """Each loop with arguments of a common kind, in groups that share their helpers and take about as long."""
    import numpy as np

    from novikoff.base.arrays import read_only
    from novikoff.loops import (
        bulk,
        cells,
        cone,
        curves,
        least_squares,
        moments,
        online,
        pair_tables,
        pair_tests,
        pairs,
        passes,
        shuffling,
        tagging,
        terms,
        votes,
    )
    from novikoff.loops.knots import add_tallies, place_knots
    from novikoff.loops.rows import Curved, Dense, Paired, Sparse
    from novikoff.loops.state import COUNTERS, CURSOR, PASS, UPDATE, Rule, Task, TrainingState, Walk
    from novikoff.loops.weights import Plane

    vector = np.zeros(2)
    by_class = np.zeros((2, 2))
    by_feature = np.asfortranarray(by_class)
    order = np.zeros(2, np.int32)
    whole_numbers = np.zeros(2, np.intp)
    labels = np.zeros(2, np.int16)
    places = read_only(np.zeros(2, np.uint32))
    bias = read_only(vector)
    log = np.zeros(1, UPDATE)

    def training(rows, weights):
        plane = Plane(weights, vector, vector)
        state = TrainingState(plane, plane, weights, np.zeros(1, COUNTERS))
        walk = Walk(order, np.zeros(1, CURSOR), np.zeros(1, PASS), 0, log, weights, vector, False, plane)
        return (passes.run_passes, rows, Task(labels, order), Rule(), state, walk)

    def scoring(rows, weights):
        return [
            (bulk.sure_classes, rows, read_only(weights), bias, vector, whole_numbers, 0, 0),
            (moments.add_moments, rows, order, vector, by_class, 0, 0),
            (bulk.exact_scores, rows, read_only(by_feature), bias, by_class, 0, 0),
        ]

    def dense(dtype):
        rows = Dense(read_only(by_class.astype(dtype)))
        return [
            training(rows, by_class),
            *scoring(rows, by_class),
            (cone.doubtful_rows, rows, labels, order, by_class, 0.0, order, 0, 0),
        ]

    def sparse(dtype):
        rows = Sparse(read_only(vector.astype(dtype)), places, places)
        return [training(rows, by_feature), *scoring(rows, by_feature)]

    def additive():
        knots = curves.Knots(whole_numbers, whole_numbers, vector, vector, vector, by_class)
        straight = Sparse(vector, places.copy(), places.copy())
        gram = read_only(np.zeros((2, 2, 2)))
        slots = order.astype(np.uint64)
        paired = Paired(by_class.astype(np.uint16), by_class.astype(np.uint64), slots, np.zeros((2, 2, 2)), vector)
        curved = Curved(by_class.astype(np.uint16), order.astype(np.uint64), gram, straight, paired)
        members = by_class.astype(np.int64)
        axes = pair_tables.Axes(members, whole_numbers, by_class)
        calls = [
            training(curved, by_feature),
            (pair_tests.chi_squares, members, by_class, members, by_class, by_class, 0, 0),
            (pair_tests.remove_main_effects, members, by_class, by_class, vector),
            (place_knots, by_class, vector, by_class, by_class),
            (curves.find_shares, knots, whole_numbers, vector, whole_numbers, by_class),
        ]
        for rows in (
            Dense(read_only(by_class)),
            Dense(read_only(by_class.astype(np.float32))),
            Sparse(bias, places, places),
        ):
            calls += [
                (add_tallies, rows, order, by_class, 0, 0),
                (curves.find_places, rows, knots, curved.values, whole_numbers, 0, 0),
                (curves.gather_straight, rows, knots, straight, 0, 0),
                (curves.curve_scores, rows, knots, by_feature, by_class, 0, 0),
                (pair_tables.find_on_axes, rows, axes, vector, by_class, 0, 0),
                (pair_tables.pair_scores, rows, axes, members, by_feature, vector, vector, by_class, 0, 0),
            ]
        return calls

    def words():
        keys = order.astype(np.uint64)
        cells = by_class.astype(np.uint64)
        spans = by_class.astype(np.int32)
        found = terms.FoundTerms(order, whole_numbers, 0)
        return [
            (terms.find_words, places, order.astype(np.uint8), spans),
            (terms.find_word_keys, places, whole_numbers, keys),
            (terms.fill_table, keys, cells),
            (terms.look_up, keys, cells, whole_numbers),
            (terms.find_terms, places, spans, False, keys, terms.TermTable(cells, cells, whole_numbers), found),
            (terms.count_rows, found, whole_numbers, order, whole_numbers),
            (terms.weigh, found, vector, vector, vector),
        ]

    def tags():
        tokens = tagging.Tokens(order, vector, whole_numbers, whole_numbers)
        table = by_class.astype(np.int32)
        plane = Plane(by_class, vector, vector)
        room = tagging.Room(by_class, labels, by_class, vector, vector, Sparse(vector, places.copy(), places.copy()))
        slots = tagging.Slots(table, labels, by_class)
        templates = np.zeros((2, 2, 2), np.int64)
        return [
            (tagging.find_features, table, order, templates, by_class.astype(np.uint64), table, tokens, 0),
            (tagging.sweep, tokens, slots, plane, plane, whole_numbers, room, order, labels, 0.0, labels),
        ]

    features, *records = (
        np.zeros(1, kind) for kind in (online.FEATURE, online.PROGRESS, online.CONTESTANT, online.WAITING)
    )
    live = online.OnlineState(by_class.astype(np.uint32), by_class, features, by_class, by_class, *records)
    fit = least_squares.LeastSquares(vector, whole_numbers, by_class, vector, by_class, vector, by_class)
    proving = [(least_squares.fit_target, by_class, fit, 0)]
    text = np.frombuffer(b"\n", np.uint8)
    reading = [(pairs.read_pairs, text, pairs.Pairs(np.zeros((2, 2), np.int64), order, vector, whole_numbers))]
    dialect = cells.Dialect(0, False, 0, False)
    table = np.zeros((2, 2), np.int32)
    reading += [
        (cells.read_cells, text, dialect, cells.Buffers(order, table, by_class, table, table, order)),
        (cells.join_lines, text.copy(), dialect, 0, False),
        (moments.add_tallies, read_only(by_class), by_class),
    ]
    others = [
        (bulk.add_columns, bias, bias, bias, bias, by_class, by_class),
        (online.step, live, 0, 0, 0, 0.0),
        (online.step_on_dict, live, {}, {}, {}, 0, 0.0),
        (online.standardise, features, whole_numbers, vector, 0.0),
        (shuffling.draw_order, order, order, 0, 0),
        (votes.count_votes, by_class, log, vector, False, by_class, by_class),
    ]
    return (
        dense(np.float64) + proving,
        sparse(np.float64) + others,
        dense(np.float32),
        sparse(np.float32),
        additive(),
        words() + tags() + reading,
    )
