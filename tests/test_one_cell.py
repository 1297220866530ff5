"""Each kind of column encodes a column with arrays, and one cell in plain Python. The two must agree."""

import math
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import novikoff
from novikoff.model.cells.calendar import clocks_and_offsets
from novikoff.model.cells.numerals import number_in, numbers_in
from novikoff.model.cells.one_date import clock_and_offset
from novikoff.model.cells.word_rules import WORD_RULES
from novikoff.model.cells.zones import Zone

NUMERALS = [
    "1,234.5",
    "(3)",
    "$-4",
    "12%",
    "1.5e-3",
    "−7",
    "０.５",
    "0,123",
    "2:30",
    "1 day, 2:30:00",
    "inf",
    "1 234,5",
]
DATES = [
    "2024-02-29", "13/02/2023 5:07 pm", "01/02/03", "1.12.2020", "31.12.99", "05Jan2021", "Mon, 3 March 2020",
    "Sept 21st, 2019", "20240131T235959.25+05:30", "Tue Jan  2 03:04:05 UTC 2001", "1999-12", "23:59:60", "12:30 am",
    "2020年3月4日 10:11", "2021-10-31T01:30:00-0400",
]  # fmt: skip
LETTERS = list("abcABC 19_-.,'\0\t\u200b\u200dİıßéÉe\u0301猫が한국어किताबكَتَبَـ😀\ufe0f𞤀𞥄ﬁ")


def typos_of(cells, count):
    """The cells, with some characters changed to digits or to others of the same cell."""
    random = np.random.default_rng(0)
    for cell in random.choice(cells, count).tolist():
        letters = list(cell)
        for place in random.integers(len(cell), size=random.integers(4)):
            letters[place] = random.choice(list("0123456789" if letters[place].isdigit() else cell))
        yield "".join(letters)


@pytest.mark.parametrize("decimal", ".,")
def test_numbers(decimal):
    cells = list(typos_of(NUMERALS, 4000))
    assert_array_equal([number_in(cell, decimal) for cell in cells], numbers_in(cells, decimal))


@pytest.mark.parametrize("order", [None, "dmy", "mdy", "ymd"])
def test_dates(order):
    cells = list(typos_of(DATES, 4000))
    seconds, offsets = np.array([clock_and_offset(cell, order) for cell in cells]).T
    assert 1000 < np.isfinite(seconds).sum() < 3500
    assert_array_equal([seconds, offsets], clocks_and_offsets(cells, order))


@pytest.mark.parametrize("offsets", [[3600, 7200, 3600], [0, 3600, 0], [-18000] * 3, [0] * 3])
def test_zones(offsets):
    random = np.random.default_rng(0)
    zone = Zone([0.0, 8e6, 2.6e7], offsets)
    clocks = random.uniform(-3e7, 9e7, 3000).round()
    given = random.choice([*offsets, 0, 19800, math.nan], 3000)
    assert_array_equal(zone.all_on_its_clock(clocks, given), [*map(zone.on_its_clock, clocks, given)])


def texts(count, seed):
    random = np.random.default_rng(seed)
    words = ["".join(np.array(LETTERS, object)[random.integers(len(LETTERS), size=5)]) for _ in range(count // 2)]
    return [" ".join(np.array(words, object)[random.integers(len(words), size=6)]) for _ in range(count)]


@pytest.mark.parametrize("rule", WORD_RULES.values(), ids=list(WORD_RULES))
def test_words(rule):
    for text in texts(500, 0):
        cut = rule.cut([text])
        assert rule.words(text) == cut.words_at(cut.spans[:-1])


def test_terms_and_their_warnings():
    model = novikoff.AveragedPerceptron().fit(texts(300, 0), np.arange(300) % 3).model_
    given = [*texts(300, 0)[:100], *texts(100, 1), "", "NA", "zzz", "a a a a", "abc " * 1000]
    with warnings.catch_warnings(record=True) as together:
        warnings.simplefilter("always")
        scores = model.decision_function(given)
    with warnings.catch_warnings(record=True) as alone:
        warnings.simplefilter("always")
        assert_array_equal([model.decision_function([text])[0] for text in given], scores)
    assert {str(each.message) for each in alone} == {str(each.message) for each in together} != set()


@pytest.mark.filterwarnings("ignore::novikoff.base.errors.DataWarning")
@pytest.mark.parametrize("algorithm", ["averaged", "additive"])
def test_any_value_in_any_column(algorithm, cli, write):
    rows = "".join(f"{n % 7}.5,{['a', '2', 'True'][n % 3]},2024-01-{n + 1:02},{n % 2}\n" for n in range(30))
    cli("train", write("x,kind,day,y\n" + rows), "--missing", "-1", "--algorithm", algorithm, "-o", "m.json")
    model = novikoff.Model.load("m.json")
    values = [None, math.nan, math.inf, True, 2, 2.0, -1, "-1,0", " a ", "NA", "", "1,5", "true", 10**400, [1]]
    values += [np.float32(2), np.True_, np.datetime64("2024-01-05"), np.datetime64("NaT"), "2024-01-09"]
    usual = {"x": 1.5, "kind": "a", "day": "2024-01-02"}
    for row in (usual | {name: value} for name in usual for value in values):
        try:
            expected = model.decision_function([row] * 20)[0]
        except ValueError:
            with pytest.raises(ValueError, match=r"olumn"):
                model.decision_function([row])
        else:
            assert_allclose(model.decision_function([row])[0], expected, rtol=1e-12, err_msg=str(row))
