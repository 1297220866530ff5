"""The public tables and texts as raw frames, and the pipelines that an expert would write for them."""

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import novikoff
from benchmarks import harness
from benchmarks.harness import PUBLIC
from novikoff.base.arrays import dense

NUMERIC_FILES = {
    "iris.data": {},
    "sonar.csv": {},
    "banknote_authentication.csv": {},
    "wdbc_kaggle.csv": {"label": "diagnosis"},
    "breast-cancer-wisconsin.data": {"ignore": 1},
    "winequality-red.csv": {},
    "Rice.xlsx": {"label": "Class"},
    "heart_scale": {},
    "a1a": {},
    "hw1_15_train.dat": {},
    "optdigits.tra": {},
    "mammography.csv": {},
    "diabetes.arff": {},
    "testSetRBF.txt": {},
    "elec.csv.gz": {},
    "weather.csv.gz": {},
    "sea_stream.csv.gz": {},
}


def tables():
    """Each one's name, frame and labels."""
    for name, options in NUMERIC_FILES.items():
        rows = novikoff.read(PUBLIC / name, **options)
        yield name, pd.DataFrame(dense(rows.X), columns=rows.feature_names), rows.y
    mushrooms = pd.read_csv(PUBLIC / "agaricus-lepiota.data")
    yield "agaricus-lepiota.data", mushrooms.iloc[:, 1:], mushrooms.iloc[:, 0].to_numpy()
    bank = pd.read_csv(PUBLIC / "bank.csv", sep=";")
    yield "bank.csv", bank.drop(columns="y"), bank["y"].to_numpy()
    frame, y = telco()
    yield "telco.csv", frame, y
    postcodes = np.random.default_rng(harness.SEED).integers(1600, size=len(y))
    yield "telco.csv with 1,600 postcodes", frame.assign(postcode=[f"P{code}" for code in postcodes]), y


def telco():
    frame = pd.read_csv(PUBLIC / "telco.csv", na_values=" ").drop(columns="customerID")
    return frame.drop(columns="Churn"), frame["Churn"].to_numpy()


def logistic_pipeline():
    numbers = make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector(dtype_include="number")
    categories = OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")
    return make_pipeline(make_column_transformer(numbers, categories), LogisticRegression(max_iter=1000))


def boosted_pipeline():
    numbers = "passthrough", make_column_selector(dtype_include="number")
    categories = OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")
    return make_pipeline(make_column_transformer(numbers, categories), LGBMClassifier(verbose=-1))


def texts():
    """Each one's name, then its training and test frames and labels."""
    train, test = (pd.read_csv(PUBLIC / f"banking77_{part}.csv") for part in ("train", "test"))
    yield "banking77", train[["text"]], test[["text"]], train["category"].to_numpy(), test["category"].to_numpy()
    frames = {
        "sms": pd.read_csv(PUBLIC / "sms.tsv", sep="\t", names=["label", "text"], quoting=3),
        "ag_news": pd.read_csv(PUBLIC / "ag_news_test.csv.gz", names=["label", "title", "text"]),
        "waimai": pd.read_csv(PUBLIC / "waimai_10k.csv"),
    }
    for name, frame in frames.items():
        y = frame.pop("label").to_numpy()
        yield name, *train_test_split(frame, y, test_size=0.25, stratify=y, random_state=harness.SEED)


def joined(frame):
    """One text for each row, with Chinese characters set apart, as the peers need it."""
    text = frame.iloc[:, 0].str.cat(frame.iloc[:, 1:], sep=" ") if frame.shape[1] > 1 else frame.iloc[:, 0]
    return text.str.replace("([\u3400-\u9fff])", r" \1 ", regex=True).str.replace("\n", " ").tolist()


def vectoriser():
    return TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\w+")
