"""Words in any script, and the rule that a model keeps for them."""

import gzip
import json
import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import novikoff
from novikoff.model.cells.word_rules import FIRST_RULE, RULE, WORD_RULES


@pytest.mark.parametrize(
    "sentence",
    [
        "यहाँ खाना अच्छा था",
        "உணவு நன்றாக இருந்தது",
        "খাবার ভালো ছিল",
        "très bon café",
        "\U0001e922\U0001e923\U0001e944\U0001e925 \U00020000 \U00020001",
    ],
)
def test_a_vowel_sign_stays_in_its_word(sentence):
    assert WORD_RULES[RULE].words(sentence) == sentence.split()


@pytest.mark.parametrize(
    ("one", "other"),
    [("şık pis", "ŞIK PİS"), ("جميل", "جَمِيــل"), ("שלום", "שָׁלוֹם"), ("straße", "STRASSE"), ("co\xadop", "coop")],
)
def test_two_spellings_are_one_word(one, other):
    assert WORD_RULES[RULE].words(one) == WORD_RULES[RULE].words(other)


@pytest.mark.parametrize(
    ("pattern", "fillers", "good", "bad"),
    [
        ("{}{}{}{}", ["ตอนเย็น", "วันนี้", "อาหาร", "จริงๆ", "ร้านนี้", "เมื่อวาน"], "อร่อยมาก", "เค็มเกินไป"),
        ("https://{}.example/{}/{}/{}", ["ab", "cd", "ef", "gh", "ij", "kl"], "news", "cart"),
        ("{} {}{} {}", ["어요", "네요", "지만", "는데", "군요", "다고"], "맛있", "싱겁"),
    ],
)
def test_text_without_spaces_is_learned_by_its_pieces(pattern, fillers, good, bad):
    random = np.random.default_rng(0)
    y = np.arange(160) % 2
    texts = []
    for label in y:
        first, *others = random.choice(fillers, 3)
        texts.append(pattern.format(first, [bad, good][label], *others))
    model = novikoff.Perceptron().fit(texts[:100], y[:100])
    assert "free text" in " ".join(model.notes_)
    assert model.score(texts[100:], y[100:]) > 0.95


def test_a_model_keeps_its_word_rule(tmp_path):
    path = tmp_path / "m.json"
    texts = ["bu paket çok şık", "bu paket çok pis"]
    online = novikoff.OnlinePerceptron()
    for label, text in [*enumerate(texts)] * 3:
        online.learn_one({"text": text}, label)
    for model in novikoff.Perceptron().fit(texts, [0, 1]), online:
        novikoff.save(model, path)
        assert RULE in path.read_text("utf-8")
    novikoff.save(novikoff.Perceptron().fit(texts, [0, 1]), path)
    assert len(set(novikoff.load(path).decision_function(["çok pis", "ÇOK PİS"]))) == 1
    path.write_text(path.read_text("utf-8").replace(RULE, FIRST_RULE), "utf-8")
    assert len(set(novikoff.load(path).decision_function(["çok pis", "ÇOK PİS"]))) == 2


def test_a_model_named_gz_is_compressed(cli, examples, tmp_path):
    cli("train", examples / "three_points.txt", "-o", "m.json.gz")
    path = tmp_path / "m.json.gz"
    assert json.loads(gzip.decompress(path.read_bytes()))["format"] == "novikoff-model"
    assert cli("predict", path, examples / "three_points.txt").out.split() == ["1", "1", "-1"]
    path.write_bytes(path.read_bytes()[:-20])
    assert cli("predict", path, examples / "three_points.txt").refuses("damaged")


def plain_terms(text):
    words = re.findall(r"[^\W_\u3400-\u9fff]+|[^\s_]", text.lower())
    pairs = [("" if max(first + second) > "\u3400" else " ").join([first, second]) for first, second in pairwise(words)]
    pieces = [f"…{f' {word} '[start : start + 4]}…" for word in words for start in range(len(word) - 1)]
    return Counter([*words, *pairs]), Counter(piece.replace("… ", "").replace(" …", "") for piece in pieces)


@pytest.mark.parametrize("code", ["python", "always"])
def test_the_features_of_a_text_are_its_terms_by_tf_idf(engine, code):
    engine(code)
    random = np.random.default_rng(0)
    texts = [f"{number} x " + "".join(random.choice([*"aabBéж1_ ,\t好"], 30)) for number in range(40)]
    model = novikoff.AveragedPerceptron(max_iter=1).fit(texts, [0, 1] * 20)
    names = [name.removeprefix("text: ") for name in model.encoded_names_]
    whole = len(names) - len(model.model_.columns.encoding.columns[0].pieces)
    counts = np.array(
        [[plain_terms(text)[place >= whole][name] for place, name in enumerate(names)] for text in texts], float
    )
    assert counts.sum() == sum(part.total() for text in texts for part in plain_terms(text))
    expected = np.where(counts, 1 + np.log(counts.clip(1)), 0) * (1 + np.log(41 / (1 + (counts > 0).sum(axis=0))))
    expected[:, whole:] /= 2
    assert np.allclose(model.features(texts).toarray(), expected / np.linalg.norm(expected, axis=1, keepdims=True))


def tickets(topics, count, seed):
    random = np.random.default_rng(seed)
    y = random.choice(topics, count)
    texts = [f"please help with {topic}word{random.integers(3)} number {random.integers(999)}" for topic in y]
    return pd.DataFrame({"text": texts, "desk": [f"{topic} desk" for topic in y]}), y


@pytest.mark.parametrize("columns", [["text"], ["desk"], ["desk", "text"]])
@pytest.mark.parametrize("kind", ["Perceptron", "AveragedPerceptron", "AdditivePerceptron"])
@pytest.mark.parametrize("way", ["partial_fit", "fit"])
def test_later_rows_bring_new_classes_words_and_categories(way, kind, columns):
    old, old_y = tickets(["card", "loan"], 400, 0)
    new, new_y = tickets(["bank", "card", "loan"], 90, 1)
    model = getattr(novikoff, kind)(warm_start=True).fit(old[columns], old_y)
    before = model.decision_function(old[columns])
    with pytest.raises(ValueError, match="one label for each"):
        getattr(model, way)(new[columns], new_y[:5])
    assert np.array_equal(model.decision_function(old[columns]), before)
    for _ in range(3):
        getattr(model, way)(new[columns], new_y)
    test, test_y = tickets(["bank", "card", "loan"], 90, 2)
    assert model.score(test[columns], test_y) > 0.95
    assert any("bank" in name for name in model.encoded_names_)


def test_a_warm_start_on_the_command_line_learns_them_too(cli):
    for name, topics in ("old.csv", ["card", "loan"]), ("new.csv", ["bank", "card", "loan"]):
        frame, y = tickets(topics, 200, 0)
        frame[["text"]].assign(topic=y).to_csv(name, index=False)
    cli("train", "old.csv", "-o", "model.json")
    assert cli("train", "new.csv", "--warm-start", "model.json", "-o", "model.json").code == 0
    assert cli("evaluate", "model.json", "new.csv", "--json").json["accuracy"] == 1


def test_a_text_is_read_after_any_number_of_gaps():
    model = novikoff.Perceptron().fit(["a good film", "a bad film"], [1, 0])
    assert model.predict([None] * 30 + ["good"])[-1] == 1
