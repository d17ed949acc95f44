"""Scores in other languages, against sacreBLEU's, rouge-score's and NLTK's."""

import csv
import io
import json
import os
import subprocess
import sys
import tarfile

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.metrics import BLEU, CHRF, TER
from sacremoses import MosesTokenizer

import runspread
from runspread import InputError, InputWarning, metrics
from runspread.text.lines import read_lines

pytestmark = pytest.mark.filterwarnings("ignore::runspread.InputWarning")

# Model-written.
GERMAN = ["Die Größe der Häuser überrascht uns nicht.", "Zwei Männer stehen (leise) am Ufer, sagt sie."]
GUESS = ["Die Größe des Hauses überrascht uns nicht.", "zwei Männer stehen am Ufer, sagt er."]
FRENCH = ["L'homme qu'elle aime n'est pas d'ici.", "C'est l'heure d'aller à l'école."]
FRENCH_GUESS = ["L'homme qu'il aime n'est pas d'ici.", "C'est le moment d'aller à l'école."]
CHINESE = ["今天的天气很好，我们去公园散步。", "他昨天买了一本关于历史的新书。"]
CHINESE_GUESS = ["今天天气很好，我们去公园走走。", "他昨天买了一本新的历史书。"]
WMT = "data/wmt-conference/wmt24-news-systems/txt"


def score(outputs, references, metric):
    (row,) = runspread.score([outputs], references=[references], metric=metric)
    return row


def test_wmt24_from_the_language_alone(shared):
    with (shared / "expected/metrics/wmt24_sacrebleu.tsv").open() as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))
    groups = {}
    for row in rows:
        groups.setdefault((row["pair"][-2:], row["metric"], row["reference_file"]), []).append(row)
    assert len(rows) == 49
    for (language, metric, references), own in groups.items():
        found = runspread.score(
            [shared / "data" / row["system_file"] for row in own],
            references=[shared / "data" / path for path in references.split(",")],
            metric=f"{metric}:language={language}",
        )
        assert [row["score"] for row in found] == pytest.approx([float(r["score"]) for r in own], abs=1e-6)
        assert [row["sacrebleu_signature"] for row in found] == [row["signature"] for row in own]


@pytest.mark.parametrize("language", ["fr", "fra", "fre", "FR", "fr-CA", "fra_Latn"])
def test_every_spelling_of_a_language_gets_its_rules_from_moses(language):
    moses = MosesTokenizer(lang="fr")
    guess, french = (
        [moses.tokenize(line, escape=False, return_str=True) for line in text]
        for text in (FRENCH_GUESS, FRENCH)
    )
    theirs = BLEU(tokenize="none").corpus_score(guess, [french]).score
    row = score(FRENCH_GUESS, FRENCH, f"bleu:tokeniser=moses,language={language}")
    assert row["score"] == pytest.approx(theirs) and "language=fr," in row["signature"]
    assert score(french, FRENCH, f"chrf++:steps=detokenise,language={language}")["score"] == 100


def test_a_signature_whose_code_moses_lacked_repeats_its_score_with_a_warning():
    moses = MosesTokenizer(lang="fra")
    guess, french = (
        [moses.tokenize(line, escape=False, return_str=True) for line in text]
        for text in (FRENCH_GUESS, FRENCH)
    )
    with pytest.warns(InputWarning, match="For the right one, write language=fr"):
        row = score(FRENCH_GUESS, FRENCH, "bleu:tokeniser=moses,language=fra,refs=1,runspread=0.1.0")
    assert row["score"] == pytest.approx(BLEU(tokenize="none").corpus_score(guess, [french]).score)


@pytest.mark.parametrize("metric", ["bleu", "ter", "rougeL", "bleu:language=de"])
def test_a_metric_that_would_count_clauses_as_words_is_refused(metric):
    with pytest.raises(InputError, match="script without spaces"):
        score(CHINESE_GUESS, CHINESE, metric)


@pytest.mark.parametrize("language", ["zh", "zho", "zh-Hant", "cmn", "ZH_cn"])
def test_the_language_picks_the_tokeniser(language):
    theirs = BLEU(trg_lang="zh").corpus_score(CHINESE_GUESS, [CHINESE]).score
    row = score(CHINESE_GUESS, CHINESE, f"bleu:language={language}")
    assert row["score"] == pytest.approx(theirs) and theirs > 30
    assert score(CHINESE_GUESS, CHINESE, row["signature"])["score"] == row["score"]


def test_a_first_release_signature_keeps_its_score():
    old = "lowercase=false,tokeniser=13a,order=1,smoothing=exp,effective-order=false,average=corpus"
    theirs = BLEU(max_ngram_order=1).corpus_score(CHINESE_GUESS, [CHINESE]).score
    for language in ("zh", "cn"):
        signature = f"bleu:{old},language={language},refs=1,runspread=0.1.0"
        assert score(CHINESE_GUESS, CHINESE, signature)["score"] == pytest.approx(theirs)
    old = "rouge1:stem=true,tokeniser=rouge,measure=f1,language=de,refs=1,runspread=0.1.0"
    theirs = RougeScorer(["rouge1"], use_stemmer=True).score(GERMAN[0], GUESS[0])["rouge1"].fmeasure
    assert score(GUESS[:1], GERMAN[:1], old)["score"] == pytest.approx(100 * theirs)
    # The first release stored 13a's score under the spec 'bleu:language=zh', so that must not be found again.
    specs = [metrics.parse(f"bleu:language=zh{more}").spec for more in ("", ",tokeniser=13a")]
    assert len({"bleu:language=zh", *specs}) == 3


THEIRS = st.one_of(
    st.builds(
        BLEU,
        lowercase=st.booleans(),
        tokenize=st.sampled_from(["13a", "intl", "none", "char", "zh"]),
        smooth_method=st.sampled_from(["exp", "none", "floor", "add-k"]),
        effective_order=st.booleans(),
    ),
    st.builds(CHRF, lowercase=st.booleans(), char_order=st.integers(1, 8), word_order=st.integers(0, 2)),
    st.builds(TER, normalized=st.booleans(), no_punct=st.booleans(), case_sensitive=st.booleans()),
)


@given(THEIRS, st.booleans())
def test_sacrebleus_signatures_go_in_and_come_out(theirs, short):
    result = theirs.corpus_score(GUESS, [GERMAN])
    signature = theirs.get_signature().format(short=short)
    for typed in (signature, result.format(signature=signature)):
        row = score(GUESS, GERMAN, typed)
        assert row["score"] == pytest.approx(result.score)
        assert row["sacrebleu_signature"] == theirs.get_signature().format()


def test_other_forms_of_sacrebleus_signature():
    first = "BLEU+case.lc+lang.en-de+numrefs.1+smooth.exp+test.wmt14+tok.intl+version.1.4.2"
    theirs = sacrebleu.corpus_bleu(GUESS, [GERMAN], lowercase=True, tokenize="intl").score
    assert score(GUESS, GERMAN, first)["score"] == pytest.approx(theirs)
    third = "chrF3|nrefs:1|case:mixed|eff:yes|nc:6|nw:0|space:no|version:" + sacrebleu.__version__
    row = score(GUESS, GERMAN, third)
    assert row["score"] == pytest.approx(sacrebleu.corpus_chrf(GUESS, [GERMAN], beta=3).score)
    assert row["sacrebleu_signature"] == third


@pytest.mark.parametrize(
    "metric", ["bleu:order=2", "bleu:tokeniser=moses", "chrf:steps=remove-unk", "rougeL"]
)
def test_no_signature_of_sacrebleus_where_it_would_give_another_score(metric):
    assert "sacrebleu_signature" not in score(GUESS, GERMAN, metric)


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        ("bleu:language=cn", "no language code. Did you mean 'zh'"),
        ("chrf:language=german", "code of the outputs' language"),
        ("rouge1:language=cs,stem=true", "no stemmer for 'cs'"),
        ("nrefs:1|case:mixed|eff:no|nc:6|nw:0|space:no", "no 'eff:no' for chrf"),
        ("nrefs:1|case:mixed|smooth:floor[0.01]", "smoothing cannot be"),
    ],
)
def test_refusals(metric, message):
    with pytest.raises(InputError, match=message):
        metrics.parse(metric)


@pytest.mark.parametrize(
    ("metric", "output", "reference", "expected"),
    [
        ("rouge1:language=de", "für Bären", "fär Büren", 0),  # both are f r b ren to rouge-score
        ("rouge1:language=ru", "Кот спит.", "кот ест", 50),
        ("rouge1:language=hi", "बिल्ली सोती है।", "बिल्ली खाती है", 200 / 3),
        ("rouge1:language=th", "กขคง", "กขจฉ", 50),
        ("rouge1:language=de,stem=true", "Häusern cats", "Häuser running", 50),
        ("rouge1:language=de,stem=true", "running", "run", 0),
    ],
)
def test_rouge_keeps_a_languages_letters(metric, output, reference, expected):
    assert score([output], [reference], metric)["score"] == pytest.approx(expected)


@given(st.lists(st.text("ab1 .,-'A_", max_size=25), min_size=2, max_size=2))
def test_on_english_letters_that_is_rouge_scores_rule(pair):
    theirs = RougeScorer(["rouge2"]).score(pair[1], pair[0])["rouge2"].fmeasure
    assert score(pair[:1], pair[1:], "rouge2:tokeniser=letters")["score"] == pytest.approx(100 * theirs)


def test_rougelsum_on_real_paragraphs(shared, tmp_path):
    texts = [
        [line.replace(". ", ".\n") for line in read_lines(shared / WMT / path)[:150]]
        for path in ("system-outputs/en-de/GPT-4.txt", "references/en-de.refA.txt")
    ]
    (tmp_path / "out.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts[0]))
    scorer = RougeScorer(["rougeLsum", "rougeL"], use_stemmer=True)
    theirs = [scorer.score(reference, output) for output, reference in zip(*texts, strict=True)]
    (row,) = runspread.score(
        f"{tmp_path}/out.jsonl#text",
        references=[texts[1]],
        metric="rougeLsum:stem=true,tokeniser=rouge",
        per_sentence=True,
    )
    assert row["segments"] == pytest.approx([100 * own["rougeLsum"].fmeasure for own in theirs])
    assert any(own["rougeLsum"] != own["rougeL"] for own in theirs)


def test_explain_finds_a_chinese_tokeniser():
    published = f"{BLEU(tokenize='zh').corpus_score(CHINESE_GUESS, [CHINESE]).score:.4f}"
    with pytest.warns(InputWarning):
        found = runspread.explain([CHINESE_GUESS], references=[CHINESE], metric="bleu", published=published)
    assert ["tokeniser=zh"] in [match["changes"] for match in found["matches"]]


@pytest.fixture
def offline(tmp_path):
    """Runs a module with sacreBLEU's folder in tmp_path, and its downloads sent to a closed local port."""
    closed = dict.fromkeys(["https_proxy", "http_proxy"], "http://127.0.0.1:9")
    env = os.environ | closed | {"SACREBLEU": str(tmp_path), "no_proxy": "", "NO_PROXY": ""}
    return lambda *words: subprocess.run(
        [sys.executable, "-m", *words], cwd=tmp_path, env=env, capture_output=True, text=True
    )


def test_spbleu_is_sacrebleus_and_a_missing_model_is_named(offline, tmp_path):
    import sentencepiece

    (tmp_path / "out").write_text("\n".join(GUESS))
    (tmp_path / "ref").write_text("\n".join(GERMAN))
    common = ["out", "--references", "ref", "--json", "--metric"]
    failed = offline("runspread", "score", *common, "bleu:tokeniser=flores200")
    assert failed.returncode == 2 and f"as {tmp_path}/models/flores200sacrebleuspm" in failed.stderr

    model = io.BytesIO()  # a stand-in for FLORES-200's
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(GERMAN * 3), model_writer=model, vocab_size=40, minloglevel=2
    )
    (tmp_path / "models/flores200sacrebleuspm").write_bytes(model.getvalue())
    theirs = json.loads(offline("sacrebleu", "ref", "-i", "out", "-tok", "flores200", "-w", "6").stdout)
    (ours,) = json.loads(offline("runspread", "score", *common, theirs["signature"]).stdout)
    assert ours["score"] == pytest.approx(theirs["score"], abs=1e-6)
    found = offline("runspread", "explain", *common, "bleu", "--published", f"{theirs['score']:.5f}")
    assert ["tokeniser=flores200"] in [match["changes"] for match in json.loads(found.stdout)["matches"]]


def test_a_set_of_sacrebleus_comes_with_its_documents(offline, tmp_path):
    from sacrebleu.dataset import DATASETS

    arguments = ["{system}.out", "--test-set", "wmt22:en-zh", "--metric", "bleu", "--fixed", "--json"]
    for name, outputs in (("a", CHINESE_GUESS * 6), ("b", CHINESE * 4 + CHINESE_GUESS * 2)):
        (tmp_path / f"{name}.out").write_text("\n".join(outputs))
    failed = offline("runspread", "leaderboard", *arguments)
    assert failed.returncode == 2 and "sacreBLEU could not get wmt22:en-zh" in failed.stderr

    def segments(lines):
        return "".join(f'<seg id="{n}">{line}</seg>' for n, line in enumerate(lines, 1))

    documents = "".join(
        f'<doc id="d{n}" origlang="en" domain="news"><src lang="en">{segments(["One.", "Two."])}</src>'
        f'<ref lang="zh" translator="A">{segments(CHINESE)}</ref></doc>'
        for n in range(6)
    )
    dataset, raw = DATASETS["wmt22"], tmp_path / "wmt22/raw"  # as sacreBLEU leaves it after a download
    file = raw / os.path.relpath(dataset._get_langpair_path("en-zh"), dataset._rawdir)
    file.parent.mkdir(parents=True)
    file.write_text(f"<dataset>{documents}</dataset>")
    tarfile.open(raw / dataset._get_tarball_filename(dataset.data[0]), "w:gz").close()
    rows = json.loads(offline("runspread", "leaderboard", *arguments).stdout)
    theirs = json.loads(offline("sacrebleu", "-t", "wmt22", "-l", "en-zh", "-i", "a.out", "-w", "6").stdout)
    assert (rows[1]["mean"], rows[1]["documents"]) == (pytest.approx(theirs["score"], abs=1e-6), 6)


def test_wmt24_is_tested_by_document_and_reported_as_translation(shared, tmp_path):
    pattern = f"{shared}/{WMT}/system-outputs/en-zh/{{system}}.txt"
    options = {"baseline": "GPT-4", "fixed": True}
    (unasked,) = runspread.compare(pattern, test_set="wmt24:en-zh", metric="bleu", **options)
    files = {"references": shared / WMT / "references/en-zh.refA.txt", "metric": "bleu:tokeniser=zh"}
    (asked,) = runspread.compare(pattern, document=shared / WMT / "documents/en-zh.docs", **files, **options)
    assert (unasked["documents"], unasked["p"]) == (171, asked["p"])

    page = runspread.report(
        pattern, test_set="wmt24:en-zh", metric="bleu", output=tmp_path / "a.html", **options
    )
    text = page.read_text()
    domains = [line.split("\t")[0] for line in read_lines(shared / WMT / "documents/en-zh.docs")]
    outputs, references = map(read_lines, (pattern.format(system="GPT-4"), files["references"]))
    news = [[x for x, own in zip(t, domains, strict=True) if own == "news"] for t in (outputs, references)]
    assert f">{BLEU(tokenize='zh').corpus_score(news[0], news[1:]).score:.1f}" in text
    assert f">{BLEU(tokenize='zh').corpus_score(outputs, [references]).ratio:.3f}<" in text
    assert '"leads":{"' in text and "tok:zh" in text and "new documents" in text
    source = shared / WMT / "sources/en-zh.txt"
    by_files = runspread.report(pattern, source=source, output=tmp_path / "b.html", **files, **options)
    for own in (text, by_files.read_text()):
        assert "Length ratio" in own and not any(x in own for x in ("SARI", "FKGL", "copy the source"))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("wmt24", "needs a language pair"),
        ("wmt14:en-zh", "has no pair en-zh"),
        ("multi30k-valid:en-fr", "de-en"),
    ],
)
def test_a_set_without_its_pair(name, message):
    with pytest.raises(InputError, match=message):
        runspread.score([GUESS], test_set=name, metric="bleu")
