"""Words in any script, and the rule that a model keeps for them."""

import gzip
import json

import numpy as np
import pytest

import novikoff
from novikoff.tables.encoding.word_rules import FIRST_RULE, RULE, WORD_RULES


@pytest.mark.parametrize("sentence", ["यहाँ खाना अच्छा था", "உணவு நன்றாக இருந்தது", "খাবার ভালো ছিল", "très bon café"])
def test_a_vowel_sign_stays_in_its_word(sentence):
    assert WORD_RULES[RULE](sentence) == sentence.split()


@pytest.mark.parametrize(
    ("one", "other"),
    [("şık pis", "ŞIK PİS"), ("جميل", "جَمِيــل"), ("שלום", "שָׁלוֹם"), ("straße", "STRASSE"), ("co\xadop", "coop")],
)
def test_two_spellings_are_one_word(one, other):
    assert WORD_RULES[RULE](one) == WORD_RULES[RULE](other)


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
