"""What a user would write with pandas and scikit-learn: python peer_script.py JOB DATA MODEL [PASSES]."""

import pickle
import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import Perceptron

job, data, model_path, *passes = sys.argv[1:]


def read():
    if data.endswith(".svm"):
        from sklearn.datasets import load_svmlight_file

        X, y = load_svmlight_file(data, n_features=2**18, zero_based=True)
        X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
        return X, y
    import pandas as pd

    frame = pd.read_csv(data) if data.endswith(".csv") else pd.read_csv(data, sep=r"\s+", header=None)
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def read_raw():
    if "." not in Path(data).name:
        from sklearn.datasets import load_svmlight_file

        X, y = load_svmlight_file(data)
        return X.toarray(), y
    import pandas as pd

    has_header = Path(data).name not in ("iris.data", "sonar.csv")
    frame = pd.read_csv(data, sep=";" if "bank" in data else ",", header=0 if has_header else None)
    return pd.get_dummies(frame.iloc[:, :-1]), frame.iloc[:, -1]


if job == "defaults":
    X, y = read_raw()
    model = Perceptron().fit(X, y)
    print(model.score(X, y))
elif job == "train":
    X, y = read()
    model = Perceptron(max_iter=int(passes[0]), tol=None).fit(X, y)
    print(model.score(X, y))
elif job == "stream":
    import pandas as pd

    model = Perceptron(shuffle=False)
    for _ in range(int(passes[0])):
        for chunk in pd.read_csv(data, chunksize=100_000):
            model.partial_fit(chunk.iloc[:, :-1], chunk.iloc[:, -1], classes=[0, 1])
if job == "predict":
    print("\n".join(map(str, pickle.loads(Path(model_path).read_bytes()).predict(read()[0]).tolist())))
else:
    Path(model_path).write_bytes(pickle.dumps(model))
