import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from reference import blobs, plane_of
from sklearn import metrics

import novikoff
from novikoff.estimators import FAMILY


@pytest.fixture
def noisy(tmp_path):
    X, y = blobs(150, 3, noise=0.1, classes=3)
    pd.DataFrame(X, columns=["a", "b", "c"]).assign(kind=np.array(["x", "y", "z"])[y]).to_csv(
        tmp_path / "noisy.csv", index=False
    )
    return X, np.array(["x", "y", "z"])[y]


def test_the_main_job(cli, examples):
    result = cli(
        "train", examples / "hundred_points.txt", "--holdout", 20, "--plot", "boundary.png", "-o", "model.json"
    )
    for fact in ("w = (4.917812, -0.764859), b = -23", "47 updates", "5 passes", "no error in 20 rows", "time"):
        assert fact in result.out
    assert Path("boundary.png").read_bytes().startswith(b"\x89PNG")
    assert cli("predict", "model.json", examples / "hundred_points.txt").out.split() == [
        line.split()[-1] for line in (examples / "hundred_points.txt").read_text("utf-8").splitlines()
    ]


@pytest.mark.parametrize(
    ("algorithm", "flags", "options"),
    [
        *((name, "", {}) for name in FAMILY if name != "additive"),
        (
            "classic",
            "--max-iter 7 --eta 0.5 --shuffle --seed 3 --margin 1",
            {"max_iter": 7, "eta0": 0.5, "shuffle": True, "random_state": 3, "margin": 1},
        ),
        (
            "classic",
            "--max-updates 30 --pick random --no-intercept",
            {"max_updates": 30, "pick": "random", "fit_intercept": False},
        ),
        (
            "averaged",
            "--penalty elasticnet --alpha 0.01 --l1-ratio 0.5",
            {"penalty": "elasticnet", "alpha": 0.01, "l1_ratio": 0.5},
        ),
        (
            "averaged",
            "--no-standardize --class-weight x=2,z=0.5",
            {"standardize": False, "class_weight": {"x": 2, "z": 0.5}},
        ),
        ("voted", "--early-stopping --validation-fraction 0.2", {"early_stopping": True, "validation_fraction": 0.2}),
        ("dual", "--kernel rbf --gamma 0.5 --average", {"kernel": "rbf", "gamma": 0.5, "average": True}),
        (
            "dual",
            "--kernel poly --degree 2 --coef0 -1 --max-iter 3",
            {"kernel": "poly", "degree": 2, "coef0": -1, "max_iter": 3},
        ),
    ],
)
def test_the_command_line_and_python_agree(cli, noisy, algorithm, flags, options):
    facts = cli("train", "noisy.csv", "--algorithm", algorithm, *flags.split(), "-o", "m.json", "--json").json
    model = FAMILY[algorithm](**options).fit(*noisy)
    assert (facts["updates"], facts["status"], facts["train_accuracy"]) == (
        model.n_updates_,
        model.status_,
        model.score(*noisy),
    )
    rows = [line.split(",") for line in cli("predict", "m.json", "noisy.csv", "--scores").out.splitlines()]
    assert [row[0] for row in rows] == model.predict(noisy[0]).tolist()
    assert_allclose(np.array(rows)[:, 1:].astype(float), model.decision_function(noisy[0]), atol=1e-9)
    assert cli("train", "noisy.csv", "--algorithm", algorithm, *flags.split(), "--verbose", "--folds", 3).code == 0


def test_evaluate_equals_scikit_learns_metrics(cli, noisy):
    trained = cli("train", "noisy.csv", "--test", "noisy.csv", "-o", "m.json", "--json").json
    facts, truth = cli("evaluate", "m.json", "noisy.csv", "--json", "--batch-bytes", 500).json, noisy[1]
    predicted = novikoff.load("m.json").predict(pd.read_csv("noisy.csv"))
    assert facts["confusion"] == metrics.confusion_matrix(truth, predicted).tolist()
    assert facts["accuracy"] == trained["test_accuracy"] == metrics.accuracy_score(truth, predicted)
    assert_allclose(
        [facts["precision"], facts["recall"]],
        metrics.precision_recall_fscore_support(truth, predicted, average=None)[:2],
    )
    assert "error rate" in cli("evaluate", "m.json", "noisy.csv").out


def test_labels_that_the_model_never_saw(cli, write):
    cli("train", write("1,a\n2,b\n"), "-o", "m.json")
    assert cli("evaluate", "m.json", write("1,a\n2,c\n"), "--json").json["confusion"] == [
        [1, 0, 0],
        [0, 0, 0],
        [0, 1, 0],
    ]
    assert cli("evaluate", "m.json", write("1.5,0\n2.5,1\n")).refuses("classes are a, b")


def test_starting_weights_and_going_on(cli, examples, noisy):
    assert cli("train", examples / "three_points.txt", "--init", "-1,3,-3", "--json").json["updates"] == 0
    cli("train", "noisy.csv", "--algorithm", "averaged", "--max-iter", 2, "-o", "m.json")
    assert (
        cli("train", "noisy.csv", "--warm-start", "m.json", "--max-iter", 3, "-o", "m.json", "--json").json["passes"]
        == 5
    )
    assert_allclose(plane_of(novikoff.load("m.json")), plane_of(FAMILY["averaged"](max_iter=5).fit(*noisy)))


def test_a_column_of_weights(cli, write):
    path = write("x1,x2,n,y\n0,0,1,a\n0,1,2,b\n1,0,1,b\n1,1,0,a\n")
    expected = novikoff.Perceptron().fit([[0, 0], [0, 1], [1, 0]], [0, 1, 1], sample_weight=[1, 2, 1])
    assert cli("train", path, "--weights", "n", "--json").json["weights"] == expected.coef_[0].tolist()


def test_a_sorted_holdout_is_pointed_out(cli, write):
    path = write("".join(f"{x * 1.5},{int(x >= 30)}\n" for x in range(60)))
    assert "last rows of each class" in cli("train", path, "--holdout", 20).err
    assert (
        "last rows of each class"
        not in cli("train", write("".join(f"{x % 2 + 0.5},{x % 2}\n" for x in range(60))), "--holdout", 20).err
    )


def test_conflicts_are_shown_with_their_lines(cli, write):
    path = write("a,b,y\n0,0,n\n\n0,1,p\n1,0,p\n1,1,n\n")
    facts = cli("separable", path, "--json").json
    assert (facts["separable"], facts["conflict_rows"], facts["conflict_lines"]) == (False, [1, 4, 2, 3], [2, 6, 4, 5])
    assert "rows 1, 2, 3, 4 conflict (lines 2, 4, 5, 6)" in cli("train", path).out


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        ("", "", "empty"),
        ("a,b\n", "", "no labelled rows"),
        ("1,1\n2,1\n", "", "one class"),
        ("1,0\ninf,1\n", "", "line 2"),
        ("1e200,0\n-1e200,1\n2e200,0\n", "", "Rescale"),
        ("1,0\n2,1\n", "--eta -1", "--eta must be"),
        ("1,0\n2,1\n", "--max-iter many", "--max-iter"),
        ("1,0\n2,1\n", "--init 1", "--init needs"),
        ("1,0\n2,1\n", "--order 0", "--order"),
        ("1,0\n2,1\n", "--holdout 2", "--holdout"),
        ("1,0\n2,1\n", "--folds 3", "--folds"),
        ("1,0\n2,1\n", "--holdout 1 --folds 2", "not allowed with"),
        ("1,0\n2,1\n", "--algorithm pocket --kernel rbf", "--kernel is not an option"),
        ("1,0\n2,1\n", "--alpha 0.1", "without --penalty"),
        ("1,0\n2,1\n", "--class-weight 7=1", "no class '7'"),
        ("1,0\n2,1\n", "--label 9", "no column"),
        ("1,0\n2,1\n", "--test absent.csv", "absent.csv"),
        ("1,0\n2,1\n", "--plot nowhere/b.png", "folder"),
        ("1,0\n2,1\n", "--plot b.txt", ".png"),
        ("1,0\n2,1\n", "--stream --algorithm voted", "voted"),
        ("1,0\n2,1\n", "--stream --folds 2", "--folds"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_the_model_file(cli, write, content, flags, cause):
    old = write("the old model", "m.json")
    assert cli("train", write(content), "-o", old, *flags.split()).refuses(cause)
    assert old.read_text("utf-8") == "the old model"


def test_an_output_never_overwrites_an_input(cli, write):
    path = write("1,0\n2,1\n")
    (os.link if os.name == "nt" else os.symlink)(path, "link.csv")  # on Windows, a symbolic link needs a privilege
    cli("train", path, "-o", "m.json")
    for arguments in (
        ("train", path, "-o", "./data.csv"),
        ("train", path, "--trace-file", "link.csv"),
        ("predict", "m.json", path, "-o", path),
        ("predict", "m.json", path, "-o", "m.json"),
        ("export", "m.json", "-o", "m.json"),
    ):
        assert cli(*arguments).refuses("will not be overwritten")
    assert cli("train", "--checkpoint", path, write("1,0\n2,1\n", "b.csv")).refuses("not a novikoff model")
    assert path.read_text("utf-8") == "1,0\n2,1\n"


def test_users_text_stays_text(cli, write):
    path = write('\x1b[2Jx,y\n1,"=SUM(1,2)"\n1.5,"=SUM(1,2)"\n3,@\x1b[31mred\n')
    results = (cli("train", path, "-o", "m.json"), cli("evaluate", "m.json", path), cli("predict", "m.json", path))
    assert all(result.code == 0 and "\x1b" not in result.out + result.err for result in results)
    cli("predict", "m.json", path, "-o", "out.csv")
    assert [label[0] for label in pd.read_csv("out.csv", header=None)[0]] == ["'"] * 3


def test_version_help_and_completion(cli, capsys):
    for arguments, expected in (
        (["--version"], novikoff.__version__),
        ([], "examples:"),
        (["train", "-h"], "--holdout 20"),
    ):
        with pytest.raises(SystemExit, match="0"):
            cli(*arguments)
        assert expected in capsys.readouterr().out
    assert all("--max-iter" in cli("completion", shell).out for shell in ("bash", "zsh"))


def test_a_missing_extra_names_its_install_command(cli, write, monkeypatch):
    cli("train", write("1,0\n2,1\n"), "-o", "m.json")
    monkeypatch.setattr("novikoff.base.errors.find_spec", lambda module: None)
    assert cli("export", "m.json", "-o", "m.onnx").refuses('pip install ".[onnx]"')
    assert cli("train", "data.csv", "--workers", 2).refuses('pip install ".[dask]"')
