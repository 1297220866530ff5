import pickle
import re
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reference import blobs
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import novikoff
from novikoff.estimators import FAMILY

# A weight scales a row's step, which is not the same as visiting the row again. scikit-learn's own
# Perceptron declares these too.
EXPECTED = {
    f"check_sample_weight_equivalence_on_{kind}_data": "a weight is not a repeat" for kind in ("dense", "sparse")
}


@parametrize_with_checks([kind() for kind in FAMILY.values()], expected_failed_checks=lambda _: EXPECTED)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", FAMILY.values())
def test_the_accuracy_that_the_poor_score_tag_excuses(kind):
    X, y = make_blobs(300, random_state=0)
    assert kind().fit(X, y).score(X, y) > 0.83
    X, y = make_blobs(centers=2, random_state=0, cluster_std=20)
    assert kind(class_weight={0: 1000, 1: 1e-4}, max_iter=1000).fit(X[:50], y[:50]).predict(X[50:]).mean() < 0.13


@pytest.mark.parametrize("kind", FAMILY.values())
def test_meta_estimators(kind):
    X, y = blobs(300, 4, noise=0.02)
    search = GridSearchCV(
        make_pipeline(StandardScaler(), kind()), {f"{kind.__name__.lower()}__eta0": [0.5, 1]}, n_jobs=2, cv=2
    )
    assert search.fit(X, y).best_score_ > 0.85
    assert np.allclose(CalibratedClassifierCV(clone(kind())).fit(X, y).predict_proba(X).sum(axis=1), 1)
    model = kind(trace=not kind.variant.takes_gaps).fit(X, y)
    copy = pickle.loads(pickle.dumps(model))
    assert (copy.decision_function(X) == model.decision_function(X)).all()
    assert kind.variant.takes_gaps or len(copy.trace_) == model.training_.outcome.updates


@pytest.mark.parametrize("name", FAMILY)
def test_estimators_and_the_command_line_share_their_defaults(name):
    variant = FAMILY[name].variant
    defaults = asdict(variant.settings_with())
    assert FAMILY[name]().get_params() == {parameter: defaults[parameter] for parameter in variant.options()}


def test_no_private_import():
    for path in Path(novikoff.__file__).parent.rglob("*.py"):
        assert not re.search(r"from sklearn\S*(\._| import .*\b_)", path.read_text(encoding="utf-8"))


@pytest.mark.parametrize("kind", FAMILY.values())
def test_help_documents_every_parameter_and_fitted_attribute(kind):
    for name, default in kind().get_params().items():
        shown = repr(default).replace("'", '"')
        assert re.search(rf"(?m)^{name} : .*, default={re.escape(shown)}\n    \S", kind.__doc__)
    model = kind().fit(pd.DataFrame({"x": [1.0, 2.0]}), [0, 1])
    fitted = {name for name in dir(model) if name.endswith("_") and not name.startswith("_")}
    assert fitted <= set(re.findall(r"(?m)^(\w+) : ", kind.__doc__))
