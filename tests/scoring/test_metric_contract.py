"""What holds for every metric: signatures, statistics and options."""

import math
import subprocess
import sys
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from runspread import InputError, InputWarning, metrics
from runspread.metrics.tokens.tokenisers import TOKENISERS, environment_of

SOURCES = ["The physician purchased a large house (in Rome).", "It rained. We remained indoors.", "Go!"]
OUTPUTS = ["The doctor bought a large house ( in Rome ) .", "It rained and we stayed in.", ""]
REFERENCES = [
    ["The doctor bought a big house in Rome.", "It rained. We stayed in.", "Go!"],
    ["The doctor bought a house.", "We stayed in as it rained.", "Leave!"],
]
SPECS = [
    name
    for name in metrics.NAMES
    if name not in ("column", "python", "samsa", "samsa-dep", "bertscore")
    and not metrics.parse(name).of_labels
] + [
    "sari:deletion=precision,average=paper,lowercase=false",
    "sari:average=sentence,part=add",
    "bleu:steps=remove-unk+detokenise,tokeniser=moses,order=2",
    "bleu:average=sentence,brackets=plain",
    "bleu-nts:nltk=3.8.1",
    "rouge1:stem=true,measure=recall,tokeniser=intl",
]


def scored(spec, rows=(0, 1, 2)):
    sources, outputs, *references = ([text[i] for i in rows] for text in (SOURCES, OUTPUTS, *REFERENCES))
    return metrics.parse(spec).prepare(sources, references).score(outputs)


@pytest.mark.parametrize("spec", SPECS)
def test_a_signature_reproduces_its_score_and_statistics_resample(tiny_nltk_data, spec):
    result = scored(spec)
    with warnings.catch_warnings():
        warnings.simplefilter("error", InputWarning)
        again = scored(result.signature)
    assert (again.score, again.signature) == (result.score, result.signature)
    assert again.metric.spec == metrics.parse(spec).spec
    assert result.segments.shape == (3,) and np.isfinite(result.segments).all()

    samples = [(0, 1, 2), (1, 1, 0), (2, 2, 2), (0, 0, 2)]
    totals = np.array([result.stats[list(rows)].sum(axis=0) for rows in samples]).reshape(2, 2, -1)
    resampled = metrics.parse(result.signature).from_stats(totals)
    assert resampled.shape == (2, 2)
    assert resampled.ravel() == pytest.approx([scored(spec, rows).score for rows in samples])


@pytest.mark.parametrize("tokeniser", [name for name in TOKENISERS if not environment_of(name)])
def test_every_tokeniser_finds_a_reference_perfect(tiny_nltk_data, tokeniser):
    prepared = metrics.parse(f"bleu:tokeniser={tokeniser}").prepare(None, REFERENCES)
    assert prepared.score(REFERENCES[0]).score == pytest.approx(100)


def test_the_spec_leaves_out_defaults_and_ignores_spelling():
    assert metrics.parse("BLEU:tok=13a,lowercase=False").spec == "bleu"
    assert (
        metrics.parse("sari_legacy: tokenizer=intl, average=paper").spec
        == "sari-legacy:average=paper,tokeniser=intl"
    )
    assert metrics.parse("rougel").spec == "rougeL"


def test_signatures_keep_their_form():
    assert scored("sari").signature.startswith(
        "sari:lowercase=true,tokeniser=13a,deletion=f1,average=corpus,refs=2,"
    )
    assert scored("bleu").signature.startswith(
        "bleu:lowercase=false,tokeniser=13a,order=4,smoothing=exp,effective-order=false,average=corpus,refs=2,"
    )


def test_a_foreign_signature_resamples_silently_but_warns_when_it_scores():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        future = metrics.parse("bleu:order=1,novelty=on,refs=8,revision=7,runspread=9.0")
        assert future.from_stats([4, 4, 3, 4]) == 75
    with pytest.raises(InputError, match="no option 'novelty'"):
        future.prepare(None, REFERENCES)
    with pytest.warns(InputWarning, match="refs=8, but here it is 2"):
        metrics.parse("bleu:refs=8,scorer=easse,easse=0.2.4").prepare(None, REFERENCES)
    with pytest.warns(InputWarning, match="revision=7, but here it is 1"):
        metrics.parse("bleu:revision=7,runspread=9.0").prepare(None, REFERENCES)
    with pytest.raises(InputError, match=r"NLTK 3\.4\.1 is not known"):
        scored("bleu-nts:tokeniser=nltk-no-punkt,nltk=3.4.1")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("blue", "Did you mean 'bleu'"),
        ("bleu:lowercas=true", "Did you mean 'lowercase'"),
        ("bleu:lowercase=maybe", "true or false"),
        ("bleu:lowercase", "option=value"),
        ("bleu:order=0", "from 1 to 9"),
        ("bleu:order=2,order=3", "twice"),
        ("sari:tokeniser=13", "Did you mean '13a'"),
        ("sari:steps=detokenize", "Did you mean 'detokenise'"),
        ("python", "needs a .py file"),
    ],
)
def test_a_bad_spec_names_the_fix(spec, message):
    with pytest.raises(InputError, match=message):
        metrics.parse(spec)


@given(
    st.lists(st.sampled_from(["bleu", "sari", *":,= %+", "order", "tok", "steps", "1", "²", "true"])).map(
        "".join
    )
)
def test_any_spec_parses_to_a_fixed_point_or_is_refused(spec):
    try:
        metric = metrics.parse(spec)
    except InputError as error:
        assert str(error).endswith(".")
    else:
        assert metrics.parse(metric.spec).settings == metric.settings


@given(st.text("a ,%2C=:/", min_size=1).map(lambda name: f"x{name}x"))
def test_any_file_name_survives_in_a_spec(name):
    from runspread.metrics.options import join_spec

    assert metrics.parse(join_spec("lexical-complexity", {"words": name})).settings["words"] == name


def test_replacing_a_setting_keeps_a_file_name():
    metric = metrics.parse("lexical-complexity:words=my%2Cwords.txt").replace({"size": 5})
    assert metric.spec == "lexical-complexity:size=5,words=my%2Cwords.txt"


def test_fkgl_by_its_formula(tiny_nltk_data):
    # Syllables: the 1, committee 2 (final e's go), convened 3, . 0, everybody 5, attended 3, . 0.
    result = (
        metrics.parse("fkgl").prepare(None, []).score(["The committee convened. Everybody attended.", ""])
    )
    assert result.stats.tolist() == [[7, 2, 14], [0, 0, 0]]
    assert result.score == pytest.approx(0.39 * 7 / 2 + 11.8 * 14 / 7 - 15.59)


def test_lexical_complexity_by_its_formula(tiny_nltk_data, write):
    words = write("words.tsv", "the\t90", ",\t80", "cat\t70", "sat\t60", "mat\t50", "rare\t1")
    prepared = metrics.parse(f"lexical-complexity:words={words},size=5").prepare(None, [])
    result = prepared.score(["The cat, the MAT", "the rare zebra"])
    assert result.segments == pytest.approx([0.25 * math.log(3) + 0.75 * math.log(5), math.log(6)])
    write("words.tsv", "mat", "cat")
    with pytest.warns(InputWarning, match="says sha256="):
        metrics.parse(result.signature).prepare(None, [])


def test_importing_and_scoring_need_no_library_but_numpy():
    code = (
        "import sys; before = set(sys.modules); import runspread;"
        "runspread.score(['a b'], source=['a'], references=[['a b']], metric=['sari', 'bleu']);"
        "print(*{name.partition('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {name for name in loaded.split() if not name.startswith(("_", "cython"))} == {"numpy", "runspread"}


def test_missing_punkt_names_both_ways_to_supply_it(no_nltk_data):
    with pytest.raises(InputError, match=r"RUNSPREAD_DATA_MIRROR=FOLDER.*NLTK_DATA=FOLDER"):
        scored("sentence-splits")


def test_nltks_data_is_read_from_a_folder_that_a_group_can_write_to(tiny_nltk_data, tmp_path):
    for path in [tmp_path, *tmp_path.rglob("*")]:
        path.chmod(0o775)
    assert scored("sentence-splits").segments.tolist() == [1, 0.5, 0]
    (tmp_path / "nltk_data/corpora/stopwords/english").write_bytes(b"\xff")
    with pytest.raises(InputError, match="stopwords cannot be read"):
        scored("lexical-complexity")
