"""Each fast path and formula against the library that defines the metric, on awkward generated text."""

import math
import os
import runpy
import subprocess
import sys
from difflib import SequenceMatcher
from types import SimpleNamespace

import numpy as np
import pytest
import sacrebleu
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from runspread import metrics
from runspread.metrics.base import Corpus
from runspread.metrics.simplification import alignment, readability
from runspread.metrics.tokens import treebank
from runspread.metrics.tokens.tokenisers import split_13a

pytestmark = pytest.mark.filterwarnings("ignore::runspread.InputWarning")

PIECES = [*"aB1 .,-'\"()!\t\xa0\u2028éΣ«’", "&amp;", "&lt;", "&quot;", "<skipped>", "-\n", "3.5", "..", "''"]
awkward = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
WORDS = ["the", "The", "cat", "cats", "sat", "running", "a", ".", "mat.", "1,2", "(x)", "it's", "é"]
line = st.lists(st.sampled_from(WORDS), max_size=9).map(" ".join) | awkward.map(str.strip)


@st.composite
def corpora(draw):
    size = draw(st.integers(1, 4))
    texts = draw(st.lists(st.lists(line, min_size=size, max_size=size), min_size=3, max_size=5))
    return SimpleNamespace(sources=texts[0], outputs=texts[1], references=texts[2:])


def scored(spec, corpus, native=False):
    metric = metrics.parse(spec).replace({"empty-references": "keep"})
    return metric.prepare(corpus.sources, corpus.references, native=native).score(corpus.outputs)


@settings(max_examples=600)
@given(awkward | st.text())
@example("1. 2, a. 1.a a,1 1,,2 1-2 &amp;lt; -<skipped>\nx")
def test_13a(text):
    assert split_13a(text) == Tokenizer13a()(text).split()


@given(
    corpora(),
    st.sampled_from(["exp", "floor", "add-k", "none"]),
    st.sampled_from(["13a", "intl", "none", "char"]),
    st.booleans(),
    st.booleans(),
    st.integers(1, 5),
)
@settings(max_examples=200)
def test_bleu(corpus, smoothing, tokeniser, lowercase, effective, order):
    spec = f"bleu:smoothing={smoothing},tokeniser={tokeniser},lowercase={lowercase},order={order}"
    found = scored(f"{spec},effective-order={effective}", corpus)
    theirs = dict(smooth_method=smoothing, tokenize=tokeniser, lowercase=lowercase, max_ngram_order=order)  # noqa: C408
    expected = sacrebleu.BLEU(**theirs, effective_order=effective).corpus_score(
        corpus.outputs, corpus.references
    )
    assert found.score == pytest.approx(expected.score, abs=1e-9)
    by_sentence = sacrebleu.BLEU(**theirs, effective_order=True)
    expected = [
        by_sentence.sentence_score(o, r).score
        for o, *r in zip(corpus.outputs, *corpus.references, strict=True)
    ]
    assert found.segments == pytest.approx(expected, abs=1e-9)
    assert scored(f"{spec},average=sentence", corpus).score == pytest.approx(np.mean(expected), abs=1e-9)


@pytest.mark.parametrize(
    ("spec", "theirs"),
    [
        ("chrf", sacrebleu.CHRF()),
        ("chrf:word-order=2,lowercase=true,beta=3", sacrebleu.CHRF(word_order=2, lowercase=True, beta=3)),
        ("ter", sacrebleu.TER()),
        ("ter:lowercase=false,normalise=true", sacrebleu.TER(case_sensitive=True, normalized=True)),
        ("ter:punctuation=false", sacrebleu.TER(no_punct=True)),
    ],
)
@given(corpora())
@settings(max_examples=25)
def test_chrf_and_ter(spec, theirs, corpus):
    found = scored(spec, corpus)
    assert found.score == pytest.approx(
        theirs.corpus_score(corpus.outputs, corpus.references).score, abs=1e-9
    )
    first = theirs.sentence_score(corpus.outputs[0], [reference[0] for reference in corpus.references])
    assert found.segments[0] == pytest.approx(first.score, abs=1e-9)


@given(corpora(), st.sampled_from(["rouge1", "rouge2", "rougeL"]), st.booleans())
@settings(max_examples=120)
def test_rouge(corpus, name, stem):
    from rouge_score.rouge_scorer import RougeScorer

    theirs = RougeScorer([name], use_stemmer=stem)
    best = [theirs.score_multi(r, o)[name] for o, *r in zip(corpus.outputs, *corpus.references, strict=True)]
    for measure, field in (("f1", "fmeasure"), ("precision", "precision"), ("recall", "recall")):
        found = scored(f"{name}:stem={stem},measure={measure}", corpus)
        assert found.segments == pytest.approx([100 * getattr(one, field) for one in best], abs=1e-9)


@pytest.mark.parametrize("spec", ["bleu", "sari", "sari-legacy", "sari-hf", "f1-token", "rouge2", "rougeL"])
@given(corpora())
@settings(max_examples=30)
def test_the_native_path_counts_the_same_with_missing_references(spec, corpus):
    fast, native = (
        metrics.parse(spec).prepare(corpus.sources, corpus.references, native=native).score(corpus.outputs)
        for native in (False, True)
    )
    assert fast.stats == pytest.approx(native.stats, abs=1e-9)


@pytest.mark.parametrize("most_hashed", [0, 2**17])
def test_a_corpus_of_many_blocks_with_large_counts(monkeypatch, most_hashed):
    monkeypatch.setattr("runspread.metrics.ngrams._MOST_HASHED", most_hashed)
    rng = np.random.default_rng(0)
    outputs, *references = (
        [" ".join(rng.choice(WORDS, rng.integers(12))) for _ in range(700)] for _ in range(3)
    )
    outputs[300], references[0][300] = "cat " * 400, "cat " * 300
    corpus = SimpleNamespace(sources=None, outputs=outputs, references=references)
    assert scored("bleu", corpus).stats.tolist() == scored("bleu", corpus, native=True).stats.tolist()


def test_the_native_path_really_calls_sacrebleu(monkeypatch):
    monkeypatch.setattr(Tokenizer13a, "__call__", lambda self, line: "same same same same")
    fast, native = (
        metrics.parse("bleu").prepare(None, [["a b c d"]], native=native).score(["w x y z"])
        for native in (False, True)
    )
    assert (fast.score, native.score) == (0, 100)
    assert f"sacrebleu={sacrebleu.__version__}" in native.signature
    assert "sacrebleu" not in fast.signature


@given(corpora())
def test_nts_bleu_is_nltks(corpus):
    from nltk.translate.bleu_score import SmoothingFunction, corpus_bleu

    references = [[one.lower().split() for one in lines] for lines in zip(*corpus.references, strict=True)]
    outputs = [one.lower().split() for one in corpus.outputs]
    expected = 100 * corpus_bleu(references, outputs, smoothing_function=SmoothingFunction().method3)
    assert scored("bleu-nts:tokeniser=none", corpus).score == pytest.approx(expected, abs=1e-9)


@pytest.fixture(scope="module")
def plain_sari(root):
    """The NLTK scorer's SARI, which counts with dictionaries and shares no code with the package."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", [str(root / "scripts"), str(root / "scripts/scorers"), *sys.path])
        return runpy.run_path(str(root / "scripts/scorers/nltk_scorer.py"))["sari"]


@given(corpus=corpora())
def test_sentence_sari_equals_a_plain_count(plain_sari, corpus):
    assert scored("sari-nts", corpus).stats == pytest.approx(np.array(plain_sari(corpus, {})[2]), abs=1e-9)


@settings(max_examples=400)
@given(
    st.lists(
        st.sampled_from(
            [*PIECES, *"`:;?*“”—", "--", "'s", "'n", "'re", "n't", "cannot", "wanna", "'tis", "more"]
        ),
        max_size=12,
    ).map("".join)
)
def test_the_treebank_rules_are_those_of_the_installed_nltk(text):
    import nltk

    if nltk.__version__ not in treebank.CHECKED:
        pytest.skip(f"the table does not claim NLTK {nltk.__version__}")
    assert treebank.tabulated_splitter(nltk.__version__)(text) == nltk.NLTKWordTokenizer().tokenize(text)


@given(awkward)
def test_the_chrf_word_splitter(text):
    from runspread.metrics.tokens.tokenisers import Tokeniser

    assert Tokeniser("chrf")(text) == sacrebleu.CHRF()._remove_punctuation(text)


@given(corpora(), st.sampled_from(["bleu", "sari", "sari-legacy", "sari-xu"]), st.booleans())
@settings(max_examples=60)
def test_a_reference_that_is_taken_out_leaves_no_trace(corpus, spec, first):
    metric, references = metrics.parse(spec), [corpus.outputs, *corpus.references]
    number = 0 if first else len(references) - 1
    found = metrics.Prepared(metric, Corpus(corpus.sources, references).without(number))
    output = references.pop(number)
    expected = metric.prepare(corpus.sources, references, native=True).score(output)
    assert found.score(output).stats.tolist() == expected.stats.tolist()


@given(*[st.lists(st.sampled_from("abcd"), max_size=14)] * 2)
@settings(max_examples=200)
def test_runs_of_words_are_aligned_as_by_difflib(source, target):
    edits = SequenceMatcher(None, source, target, autojunk=False).get_opcodes()
    spans = {
        kind: [(range(*at[:2]), range(*at[2:])) for own, *at in edits if own == kind] for kind, *_ in edits
    }
    links, gaps = alignment._runs_in_order(source, target)
    assert links == {i: j for pair in spans.get("equal", ()) for i, j in zip(*pair, strict=True)}
    assert set(filter(all, gaps)) == set(spans.get("replace", ()))


@given(st.lists(st.integers(0, 50_000).map(math.log1p), min_size=1, max_size=12))
def test_the_third_quartile_is_numpys(values):
    assert readability._third_quartile(sorted(values)) == np.quantile(values, 0.75)


@pytest.mark.parametrize("size", [1, 50_000, 10_000_000])
def test_the_word_list_is_wordfreqs(size):
    from wordfreq import top_n_list

    assert readability._most_frequent(size) == top_n_list("en", size)


def test_punkt_and_porter_load_without_the_rest_of_nltk_which_still_imports(write_nltk_data, tmp_path):
    code = (
        "import sys, runspread;"
        "rows = runspread.score(['It runs. Go.'], source=['a'], references=[['its running go']],"
        " metric=['sentence-splits', 'rouge1:stem=true']);"
        "assert not {'nltk', 'scipy'} & set(sys.modules);"
        "import nltk; print(nltk.stem.PorterStemmer().stem('running'), *(round(r['score']) for r in rows))"
    )
    environment = os.environ | {"NLTK_DATA": str(write_nltk_data(tmp_path / "nltk_data"))}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert done.stdout.split() == ["run", "2", "67"], done.stderr
