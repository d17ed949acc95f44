"""Each sentence's statistics of chrF, TER and ROUGE, against sacreBLEU's and rouge-score's own."""

import random

import pytest
import sacrebleu
from sacrebleu.metrics import lib_ter

from runspread import InputError, metrics
from runspread.metrics import base
from runspread.metrics.overlap import shifts
from runspread.text.lines import read_lines

pytestmark = pytest.mark.filterwarnings("ignore::runspread.InputWarning")

VOCABULARIES = [
    ["a", "b"],
    [*"abcde", "A", "ab", "aba"],
    [
        "The",
        "the",
        "cat's",
        "cats",
        "running",
        "(x)",
        "1,2",
        "3-",
        "a..",
        ",,b",
        "&amp;lt;",
        "-\n",
        "\n",
        ".",
    ],
    [
        "ΟΔΟΣ",
        "οδος",
        "İ",
        "ß",
        "это",
        "نعم",
        "中文",
        "文。",
        "かな",
        "カナ！",
        "😀",
        "e\u0301",
        "\xa0",
        "\0",
        "\ud800",
    ],
    [chr(0x4E00 + i) + chr(0x4E00 + 7 * i) for i in range(3000)],
]


def rewritten(words, vocabulary, rng):
    """Moved runs, changed words, a lost end, or a preamble."""
    words = list(words)
    for _ in range(rng.randrange(6)):
        start, length = rng.randint(0, len(words)), rng.choice([1, 1, 2, 4, 12, len(words) // 2])
        run, words[start : start + length] = words[start : start + length], []
        place = rng.randint(0, len(words))
        words[place:place] = rng.choice([run, run, run * 2, [], rng.choices(vocabulary, k=length)])
    return words


def texts(rng, sentences, longest):
    """An output and its references, with empty lines and equal references among them."""
    vocabulary, rows, references = rng.choice(VOCABULARIES), [], rng.choice([1, 1, 3])
    for _ in range(sentences):
        words = rng.choices(vocabulary, k=rng.randint(0, rng.choice([3, longest])))
        own = [rewritten(words, vocabulary, rng) * (rng.random() > 0.08) for _ in range(references + 1)]
        rows.append([" ".join(line).strip() for line in own])
    return list(map(list, zip(*rows, strict=True)))


def counted(spec, output, references, native=False):
    return metrics.parse(spec).prepare(None, references, native=native).score(output).stats.tolist()


def assert_sacrebleus(spec, theirs, output, references):
    expected = theirs._extract_corpus_statistics(
        output, [[line or " " for line in text] for text in references]
    )
    assert counted(spec + "empty-references=keep", output, references) == expected
    if len(references) > 1:
        assert counted(spec, output, references) == counted(spec, output, references, native=True)


@pytest.mark.parametrize("seed", range(30))
def test_chrf(seed):
    rng = random.Random(seed)
    output, *references = texts(rng, *rng.choice([(20, 8), (20, 8), (300, 2), (2, 400)]))
    letters, words, beta = rng.choice([1, 6, 6, 20]), rng.choice([0, 2, 9]), rng.randint(1, 3)
    spec = f"chrf:char-order={letters},word-order={words},beta={beta},lowercase={seed % 2 == 0},"
    assert_sacrebleus(spec, sacrebleu.CHRF(letters, words, beta, seed % 2 == 0), output, references)


@pytest.mark.parametrize("line", ["a", "aa", "aaaaa", "ab e b", "abababab"])
def test_chrf_of_few_letters_at_the_end_of_a_text(line):
    assert_sacrebleus("chrf:char-order=20,", sacrebleu.CHRF(20), [line], [[line]])


@pytest.mark.parametrize("seed", range(32))
def test_ter_under_every_option(seed):
    normalise, bare, asian, cased = (bool(seed >> bit & 1) for bit in range(4))
    output, *references = texts(random.Random(seed), 6, 6)
    spec = f"ter:normalise={normalise},punctuation={not bare},asian={asian},lowercase={not cased},"
    assert_sacrebleus(spec, sacrebleu.TER(normalise, bare, asian, cased), output, references)


def test_ter_normalises_a_reference_twice_as_sacrebleu_does():
    assert_sacrebleus("ter:normalise=true,", sacrebleu.TER(True), ["it's. a..1"], [["it's. a..1"]])


@pytest.mark.parametrize("seed", range(40))
def test_ter_where_every_limit_binds(monkeypatch, seed):
    """With both programs' limits made small, short lines meet them all."""
    rng = random.Random(seed)
    for ours, theirs, values in (
        ("_BEAM", "_BEAM_WIDTH", (2, 2, 3, 5)),
        ("_LONGEST_SHIFT", "_MAX_SHIFT_SIZE", (2, 3, 10)),
        ("_FARTHEST_SHIFT", "_MAX_SHIFT_DIST", (3, 6, 50)),
        ("_MOST_TRIED", "_MAX_SHIFT_CANDIDATES", (5, 20, 80)),
    ):
        value = rng.choice(values)
        monkeypatch.setattr(shifts, ours, value)
        monkeypatch.setattr(lib_ter, theirs, value)
    output, *references = texts(rng, 10, 16)
    assert_sacrebleus("ter:", sacrebleu.TER(), output, references)


def numbered(*ranges):
    return " ".join(str(number) for pair in ranges for number in range(*pair))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (numbered((0, 1)), numbered((0, 120))),
        (numbered((0, 2), (150, 151)), numbered((0, 200))),
        (numbered((500, 560), (0, 70)), numbered((0, 70), (600, 660))),
        (numbered((500, 526), (0, 8)), numbered((0, 8), (600, 626))),
        (numbered((11, 30), (0, 11)), numbered((0, 30))),
        (numbered((1, 51), (0, 1), (52, 103), (51, 52)), numbered((0, 103))),
        ("a b " * 9 + "b " * 9, "b a a " * 9),
    ],
    ids=[
        "one word",
        "three words",
        "far off the beam",
        "just off it",
        "long run",
        "far moves",
        "many shifts",
    ],
)
def test_ter_at_the_real_limits(one, other):
    assert_sacrebleus("ter:", sacrebleu.TER(), [one.strip(), other.strip()], [[other.strip(), one.strip()]])


def test_the_limit_of_ter_counts_the_words_after_normalising():
    assert counted("ter", [numbered((1, 5000), (0, 1))], [[numbered((0, 5000))]]) == [[2, 5000]]
    with pytest.raises(InputError, match="Line 2 of reference 1 has 5,001 words"):
        counted("ter:asian=true,normalise=true", ["a", "a"], [["a", "中" * 5001]])
    with pytest.raises(InputError, match="Line 1 of the output has 2,001 words"):
        counted("ter", ["a " * 2001], [["a"]], native=True)


@pytest.mark.parametrize("seed", range(24))
def test_rouge(seed):
    from rouge_score.rouge_scorer import RougeScorer

    rng, stem = random.Random(seed), seed % 2 == 0
    lines = texts(rng, *rng.choice([(12, 10), (2, 90)]))
    output, *references = (
        ["".join(rng.choice("  \n") if c == " " else c for c in x) for x in t] for t in lines
    )
    for name in ("rouge1", "rouge2", "rougeL", "rougeLsum"):
        theirs = RougeScorer([name], use_stemmer=stem)
        best = [theirs.score_multi(r, o)[name] for o, *r in zip(output, *references, strict=True)]
        expected = [[100 * one.fmeasure, 100 * one.precision, 100 * one.recall, 1] for one in best]
        assert counted(f"{name}:stem={stem}", output, references) == expected
    spec = f"rougeLsum:tokeniser={rng.choice(['letters', '13a', 'char', 'none'])}"
    assert counted(spec, output, references) == counted(spec, output, references, native=True)


@pytest.mark.parametrize(
    "spec", ["bleu", "sari", "sari-xu", "chrf++", "ter", "rouge2", "rougeLsum", "f1-token"]
)
def test_parts_count_as_the_whole_does(monkeypatch, spec):
    rng = random.Random(1)
    output, sources, *references = (
        [" ".join(rng.choices(VOCABULARIES[2], k=rng.choice([0, 4, 9]))) for _ in range(40)] for _ in range(4)
    )
    sources[0] = "longer than a part " * 30
    whole = metrics.parse(spec).prepare(sources, references).score(output)
    monkeypatch.setattr(base, "_PART", 300)
    prepared = metrics.parse(spec).prepare(sources, references)
    assert len(prepared.corpus.spans) > 2 * base.KEPT_PARTS
    for _ in range(2):
        assert prepared.score(output).stats == pytest.approx(whole.stats, abs=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pair", "system", "spec"),
    [
        ("en-de", "Occiglot", "ter"),
        ("en-de", "Occiglot", "chrf++"),
        ("en-zh", "GPT-4", "chrf"),
        ("en-de", "Occiglot", "rougeLsum"),
    ],
)
def test_wmt24(shared, pair, system, spec):
    folder = shared / "data/wmt-conference/wmt24-news-systems/txt"
    output = read_lines(folder / f"system-outputs/{pair}/{system}.txt")
    references = [read_lines(path) for path in sorted(folder.glob(f"references/{pair}.*"))]
    assert counted(spec, output, references) == counted(spec, output, references, native=True)
