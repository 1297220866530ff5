"""The structured perceptron, against brute force, a plain loop, the multiclass rule and seqeval."""

import pickle
import time
from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
from seqeval import metrics as seqeval
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import novikoff
from novikoff import Segmenter, StructuredPerceptron
from novikoff.analysis.tag_metrics import TagMetrics


def random_sentences(count, tags, seed=0, longest=5):
    """Tokens are dicts, so that the test knows their features."""
    random = np.random.default_rng(seed)
    y = [random.integers(tags, size=random.integers(1, longest + 1)).tolist() for _ in range(count)]
    X = [
        [
            {"a": str((tag + random.integers(2)) % tags), "b": str(random.integers(9)), "c": int(random.integers(1, 3))}
            for tag in own
        ]
        for own in y
    ]
    return X, y


def joint(sentence, path):
    features = Counter(zip(["(start)", *path], path, strict=False))
    for token, tag in zip(sentence, path, strict=True):
        features.update({(f"a:{token['a']}", tag): 1, (f"b:{token['b']}", tag): 1, ("c", tag): token["c"]})
    return features


def score_of(weights, sentence, path):
    return sum(weights.get(pair, 0) * value for pair, value in joint(sentence, path).items())


def plain_loop(X, y, tags, passes, margin):
    """Collins's figure 1, with every path tried. Of equal paths, Viterbi takes the one whose last tags come first."""
    weights = Counter()
    total = Counter()
    for sentence, right in list(zip(X, y, strict=True)) * passes:
        paths = [path[::-1] for path in product(range(tags), repeat=len(sentence))]
        best = max(
            paths,
            key=lambda path: score_of(weights, sentence, path) + (margin + 1e-6) * np.not_equal(path, right).sum(),
        )
        weights.update(joint(sentence, right))
        weights.subtract(joint(sentence, best))
        total.update(weights)
    return {pair: value / len(X) / passes for pair, value in total.items()}


def weights_of(model):
    starts = {(pair["from"], pair["to"]): pair["weight"] for pair in novikoff.explain(model).transitions}
    return model.state_features_ | starts


@pytest.mark.parametrize(("tags", "longest"), [(3, 4), (14, 2)])
@pytest.mark.parametrize("code", ["python", "always"])
def test_training_is_the_plain_loop_and_viterbi_finds_the_best_path(engine, code, tags, longest):
    engine(code)
    X, y = random_sentences(45, tags, longest=longest)
    model = StructuredPerceptron(max_iter=2, shuffle=False, margin=2).fit(X, y)
    assert model.classes_ == list(range(tags))
    weights = weights_of(model)
    expected = plain_loop(X, y, tags, 2, 2)
    assert weights == pytest.approx({pair: value for pair, value in expected.items() if abs(value) > 1e-9}, rel=0.005)
    new = random_sentences(20, tags, seed=1, longest=longest)[0]
    for sentence, path in zip(new, model.predict(new), strict=True):
        best = max(score_of(weights, sentence, other) for other in product(range(tags), repeat=len(sentence)))
        assert score_of(weights, sentence, path) == pytest.approx(best)


def test_sentences_of_one_token_follow_the_multiclass_rule():
    random = np.random.default_rng(0)
    X = random.integers(1, 5, (80, 4)).astype(float)
    y = random.integers(4, size=80)
    options = {"max_iter": 3, "shuffle": False, "margin": 1}
    tagger = StructuredPerceptron(**options).fit([[dict(zip("abcd", row, strict=True))] for row in X], y[:, None])
    classifier = novikoff.AveragedPerceptron(standardize=False, **options).fit(X, y)
    assert tagger.n_updates_ == classifier.n_updates_
    weights = [[tagger.state_features_.get((name, tag), 0) for name in "abcd"] for tag in range(4)]
    assert np.allclose(weights, classifier.coef_, rtol=0.005)


def tags_of(spans, length, scheme):
    tags = ["O"] * length
    for number, (start, stop, label) in enumerate(spans):
        tags[start:stop] = [f"I-{label}"] * (stop - start)
        if scheme != "IOB1" or (number and spans[number - 1][1:] == (start, label)):
            tags[start] = f"B-{label}"
        if scheme == "BIOES":
            tags[stop - 1] = f"{'S' if stop - start == 1 else 'E'}-{label}"
    return tags


def noise(count, scheme, seed):
    random = np.random.default_rng(seed)
    X = [[f"w{word}" for word in random.integers(30, size=random.integers(1, 9))] for _ in range(count)]
    cuts = [sorted({0, len(own), *random.integers(len(own), size=3).tolist()}) for own in X]
    spans = [[(a, b, "XY"[random.integers(2)]) for a, b in pairwise(own) if random.random() < 0.7] for own in cuts]
    return X, [tags_of(own, len(words), scheme) for own, words in zip(spans, X, strict=True)]


@pytest.mark.parametrize("scheme", ["BIO", "IOB1", "BIOES"])
def test_output_is_well_formed_and_figures_are_conllevals(scheme):
    X, y = noise(150, scheme, 0)
    y[0] = ["I-X" if scheme != "IOB1" else "B-X"] * len(y[0])  # a slip
    model = StructuredPerceptron(max_iter=1).fit(X, y)
    assert model.scheme_ == scheme
    X, y = noise(300, scheme, 1)
    predicted = model.predict(X)
    assert predicted == [tags_of(spans, len(own), scheme) for spans, own in zip(model.spans(X), X, strict=True)]
    random = np.random.default_rng(0)
    for guesses in predicted, [random.choice(model.classes_, len(own)).tolist() for own in y]:
        figures = TagMetrics(True).add(y, guesses)
        expected = [score(y, guesses) for score in (seqeval.precision_score, seqeval.recall_score, seqeval.f1_score)]
        assert [figures.precision, figures.recall, figures.f1] == pytest.approx(expected)


def test_later_sentences_bring_new_tags_and_a_refused_call_changes_nothing(tmp_path):
    model = StructuredPerceptron().fit(
        iter([["the", "cat"], [], ["a", "dog"]] * 50), iter([["D", "N"], [], ["D", "N"]] * 50)
    )
    before = pickle.dumps(model)
    for X, y, cause in [
        ([["new", "words"]], [["V"]], "Sentence 1 has 2 tokens, but 1 tag"),
        ([["new", ("a", "b")]], [["V", "V"]], "Token 2 of sentence 1"),
        (["a text"], [["V"]], "not a list"),
        ([["new"]], [[None]], "tag None"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.partial_fit(X, y)
    assert pickle.dumps(model) == before
    novikoff.save(model, tmp_path / "m.json")
    for each in model, novikoff.load(tmp_path / "m.json"):
        for _ in range(3):
            each.partial_fit([["a", "cat", "бежит"], ["the", "dog"]] * 3, [["D", "N", "V"], ["D", "N"]] * 3)
        assert each.predict([["the", "dog", "бежит"], []]) == [["D", "N", "V"], []]


def test_it_clones_cross_validates_and_takes_a_crfs_options():
    X, y = random_sentences(200, 3)
    assert cross_val_score(clone(StructuredPerceptron(max_iter=3)), X, y, cv=2).mean() > 0.4
    with pytest.warns(UserWarning, match="c1"):
        model = StructuredPerceptron(algorithm="lbfgs", c1=0.1, c2=0.1, max_iterations=4).fit(X, y)
    assert model.n_iter_ == 4
    nested = [[{"a": [token["a"]], "b": {token["b"]: True}, "c": token["c"]} for token in own] for own in X]
    assert model.predict(nested) == model.predict(X)


def test_memory_follows_the_weights_that_are_used():
    X = [[f"word{number}"] for number in range(3000)]
    tagger = StructuredPerceptron(max_iter=1).fit(X, [[number % 500] for number in range(3000)]).training_
    assert tagger.weights.layers.shape[1] < len(tagger.features) * 500 / 10


def test_reasons_add_up_and_text_stays_text():
    X, y = noise(100, "BIO", 0)
    model = StructuredPerceptron().fit(X, y)
    for position, tag in enumerate(model.predict(X[:1])[0]):
        why = novikoff.explain(model, X).token(0, position)
        assert why.tag == tag != why.rival
        assert why.margin >= 0  # or the rival would have won between the same neighbours
    assert "<script" not in model.show([["<script>"]])._repr_html_()


SENTENCES = [
    [("#", "SYM", "B-NP"), ("5/8", "CD", "I-NP"), ("fell", "VBD", "O")],
    [("#tag", "NN", "B-NP"), ("猫", "NN", "B-NP")],
] * 6


def in_columns(row, separator, above="", between="\n"):
    return "".join(
        above + "".join(separator.join(row(n, *token)) + "\n" for n, token in enumerate(own, 1)) + between
        for own in SENTENCES
    )


def conllu(n, word, part, chunk):
    return str(n), word, "_", part, "_", "_", "0", "dep", "_", "_"


FILES = {
    "spaces": "-DOCSTART- -X- O\n\n" + in_columns(lambda n, *token: token, " "),
    "tabs": in_columns(lambda n, word, part, chunk: (word, chunk), "\t", "# a remark\n", "\t\n"),
    "numbered": in_columns(lambda n, word, part, chunk: (str(n), word, chunk, "-", "-"), "\t", "# id = 1\n"),
    "conllu": in_columns(conllu, "\t", "# text = a b\n1-2\tdu" + "\t_" * 8 + "\n", "2.1\tx" + "\t_" * 8 + "\n\n"),
    "slashes": "".join(" ".join(f"{word}/{part}" for word, part, _ in own) + "\n" for own in SENTENCES),
}


@pytest.mark.parametrize("saved_as", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\n")])
@pytest.mark.parametrize("layout", FILES)
def test_a_file_is_read_whole_and_written_back(cli, write, layout, saved_as):
    content = FILES[layout]
    path = write(content.replace("\n", saved_as[1]), "train.txt", saved_as[0])
    trained = cli("tagger", path, "--test", path, "-o", "m.json", "--json").json
    assert (trained["sentences"], trained["tokens"], trained["test_accuracy"]) == (12, 30, 1)
    assert trained["test_f1"] == (None if layout in ("conllu", "slashes") else 1)
    assert cli("predict", "m.json", path).out == content
    assert cli("evaluate", "m.json", path, "--json").json["accuracy"] == 1
    assert cli("explain", "m.json", path, "--rows", 2, "--json").json["rows"][0]["tokens"][1]["word"] == "猫"
    assert cli("train", path).refuses("novikoff tagger")


def test_untagged_files_get_their_tags(cli, write):
    cli("tagger", write(FILES["spaces"]), "-o", "chunks.json")
    bare = in_columns(lambda n, word, part, chunk: (word, part), " ")
    assert cli("predict", "chunks.json", write(bare)).out == in_columns(lambda n, *token: token, " ")
    assert cli("predict", "chunks.json", write("# 5/8 fell\n")).refuses("2 columns")
    cli("tagger", write(FILES["conllu"]), "-o", "parts.json")
    assert cli("predict", "parts.json", write(FILES["conllu"].replace("\tNN\t", "\t_\t"))).out == FILES["conllu"]
    assert (
        cli("predict", "parts.json", write("# 5/8 fell\n\n#tag 猫\n")).out == "#/SYM 5/8/CD fell/VBD\n\n#tag/NN 猫/NN\n"
    )
    assert cli("tagger", write(FILES["spaces"] + "one two\n")).refuses("line 45", "2 columns")


def test_a_live_pipe_is_tagged_line_by_line(cli, write):
    from test_online import answer, running

    cli("tagger", write(FILES["slashes"]), "-o", "m.json")
    with running("predict", "m.json", "-") as process:
        assert [answer(process, line) for line in ("fell\n", "#tag 猫\n")] == ["fell/VBD", "#tag/NN 猫/NN"]


def test_the_segmenter_keeps_every_character(cli, write):
    random = np.random.default_rng(0)
    sentences = [random.choice(["我们", "喜欢", "猫", "图书馆", "2024", "。"], 6).tolist() for _ in range(60)]
    model = Segmenter().fit(sentences[:40])
    assert model.predict("".join(own) for own in sentences[40:]) == sentences[40:]
    assert model.predict(["", "我 们😀"])[0] == []
    assert model.predict(["我们图书馆" * 25_000]) == [["我们", "图书馆"] * 25_000]
    spaced = "".join(" ".join(own) + "\n" for own in sentences)
    assert (
        cli("tagger", write(spaced), "--segment", "--test", write(spaced), "-o", "m.json", "--json").json["test_f1"]
        == 1
    )
    assert cli("predict", "m.json", write(spaced.replace(" ", ""))).out == spaced


def test_the_public_sets(cli, public):
    folder = public.parent / "sequences"
    for name, key, least in (
        ("conll2000_{}.txt.gz", "test_f1", 0.94),
        ("fr_sequoia-ud-{}.conllu.gz", "test_accuracy", 0.972),
    ):
        assert (
            cli("tagger", folder / name.format("train"), "--test", folder / name.format("test"), "--json").json[key]
            > least
        )


def test_a_stray_tag_changes_no_scheme():
    X, y = noise(100, "BIO", 0)
    y[0][0] = "S-X"
    model = StructuredPerceptron(max_iter=1).fit(X, y).partial_fit([["a", "b"]], [["E-X", "S-Y"]])
    assert (model.scheme_, {tag[0] for tag in model.classes_}) == ("BIO", set("BIO"))
    y[3][0] = "o"
    with pytest.raises(ValueError, match="Token 1 of sentence 4 has the tag 'o'"):
        model.fit(X, y)


def test_predict_loses_no_text_and_train_still_takes_tables(cli, write):
    cli("tagger", write(FILES["tabs"]), "-o", "m.json")
    for content in "s1\tI love Paris\ns2\twe saw Bob\n", "Hello Paris\nGood morning\n\nThanks Bob\nNew York\n":
        assert set(content.split()) <= set(cli("predict", "m.json", write(content)).out.replace("/", " ").split())
    assert cli("predict", "m.json", write("I O\nlove O\nParis\nnow O\n")).refuses("line 3")
    numbered = "".join("\t".join(map(str, [row, *[row % 7 / 3] * 8, row % 2])) + "\n" for row in range(40))
    assert cli("train", write(numbered)).code == 0


def made_up_sentences(count=40):
    random = np.random.default_rng(0)
    tags = [[*random.choice(["DT", "NN", "VB"], random.integers(2, 7)), "."] for _ in range(count)]
    return [[(tag if tag == "." else f"{tag.lower()}{random.integers(60)}", tag) for tag in own] for own in tags]


def laid_out(line_of):
    sentences = enumerate(made_up_sentences())
    return "".join("".join(line_of(s, n, *token) + "\n" for n, token in enumerate(own)) + "\n" for s, own in sentences)


@pytest.mark.parametrize(
    "content",
    [
        laid_out(lambda s, n, word, tag: f"{tag}\t{word}"),
        laid_out(lambda s, n, word, tag: f"s{s}\t{word}\t{tag}"),
        laid_out(lambda s, n, word, tag: f"doc{s // 9} {n} {word} {tag}"),
        "word\ttag\n" + laid_out(lambda s, n, word, tag: f"{word}\t{tag}"),
        laid_out(lambda s, n, word, tag: f"{word} {tag}"),
    ],
    ids=["tag first", "sentence id", "document and number", "header", "spaces"],
)
def test_the_words_are_found_in_any_column_and_plain_lines_stay_whole(cli, write, content):
    path = write(content, "tagged.txt")
    assert cli("tagger", path, "-o", "m.json", "--json").json["tags"] == [".", "DT", "NN", "VB"]
    assert cli("predict", "m.json", path).out == content
    for some in slice(1), slice(2), slice(None):
        sentences = [[("dt1", "DT"), (".", ".")], *made_up_sentences()][some]
        plain = "".join(" ".join(word for word, _ in own) + "\n" for own in sentences)
        tagged = "".join(" ".join(map("/".join, own)) + "\n" for own in sentences)
        assert cli("predict", "m.json", write(plain)).out == tagged


def test_files_that_would_teach_nonsense_are_refused(cli, write):
    unbroken = laid_out(lambda s, n, word, tag: f"s{s}\t{word}\t{tag}").replace("\n\n", "\n")
    assert cli("tagger", write(unbroken)).refuses("name the sentences")
    assert cli("tagger", write("我\tB\n们\tE\n\n" * 9), "--segment").refuses("two characters")
    assert cli("tagger", write("ผม|ชอบ|แมว มาก|ๆ\n" * 9), "--segment").refuses("bars")


def test_a_pause_does_not_split_a_sentence_of_one_word_to_a_line(cli, write):
    from test_online import answer, running

    cli("tagger", write(laid_out(lambda s, n, word, tag: f"{word} {tag}")), "-o", "m.json")
    with running("predict", "m.json", "-") as process:
        process.stdin.write("dt1\n")
        process.stdin.flush()
        time.sleep(1.5)
        assert answer(process, "nn1\n\n") == "dt1\tDT"


def test_a_large_number_does_not_swamp_the_other_features(tmp_path):
    X, y = random_sentences(200, 3)
    larger = [[token | {"c": 1000.0 * token["c"]} for token in own] for own in X]
    model = StructuredPerceptron().fit(larger, y)
    assert model.score(larger, y) > StructuredPerceptron().fit(X, y).score(X, y) - 0.05
    novikoff.save(model, tmp_path / "m.json")
    assert novikoff.load(tmp_path / "m.json").predict(larger) == model.predict(larger)


def test_the_segmenter_cuts_no_emoji():
    emoji = ["👨\u200d👩\u200d👧", "🇹🇭", "👍🏽"]
    words = Segmenter().fit([["猫", "我", "们们"]] * 3 + [[*"abcdefg"]] * 3).predict(["猫".join(emoji)])[0]
    assert all(any(whole in word for word in words) for whole in emoji)


def test_one_wild_count_does_not_silence_its_feature():
    counts = np.random.default_rng(0).integers(5, size=(200, 8))
    counts[0, 0] = 1000
    X = [[{"bias": 1.0, "count": count} for count in own] for own in counts.tolist()]
    y = (counts > 0).astype(int).tolist()
    assert StructuredPerceptron().fit(X, y).score(X, y) > 0.99


def test_a_small_alphabet_beside_a_varied_column_is_still_the_words(cli, write):
    path = write(laid_out(lambda s, n, word, tag: f"{word[0]}\t{7 * s + n}x\t{tag}"))
    assert "words from column 1" in cli("tagger", path).err
