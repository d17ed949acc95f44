"""How well samsa-dep, SARI and BLEU agree with people's ratings of structural simplicity.

The ratings are those of Sulem, Abend and Rappoport (ACL 2018): three annotators, 70 sentences. Used are the
23 outputs released with them, and the unchanged source. Needs spaCy and its model en_core_web_sm.

    python benchmarks/samsa_agreement.py
"""

import sys
import zipfile
from xml.etree import ElementTree

import numpy as np
from scipy.stats import spearmanr

from runspread import InputError, metrics
from runspread.text import catalogue, named_sets
from runspread.text.lines import read_lines

FOLDER = "eliorsulem/simplification-acl2018"
SENTENCES = 70
DRAWS = 1000
TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
STRUCTURAL = (5, 9, 13)  # the columns of question d, one for each annotator
DEFAULT = " (with the default model instead of w2v)"
FILES = {  # by the system's name in the ratings
    **{f"NTS{h}": f"NTS-{h}_w2v_model" for h in ("h1", "h4")},
    **{f"NTS-{h}{DEFAULT}": f"NTS-{h}_default_model" for h in ("h1", "h4")},
    **{
        f"SENTS{m}-{h}{remark}": f"SENTS-{h}{'^m' * bool(m)}_{model}_model"
        for m in ("", "m")
        for h in ("h1", "h4")
        for remark, model in (("", "w2v"), (DEFAULT, "default"))
    },
    **{name: name for name in ("DSS", "Moses", "SEMoses", "SETrain1-Moses", "SETrain2-Moses")},
    **{f"{name}LM": f"{name}_LM" for name in ("SEMoses", "SETrain1-Moses", "SETrain2-Moses")},
    **{"DSSm": "DSS^m", "SEMosesm": "SEMoses^m", "SEMosesLMm": "SEMoses_LM^m"},
}
ROWS = (  # a metric, and the test set whose references it gets
    ("samsa-dep", None),
    ("sari", "turkcorpus-legacy"),
    ("bleu:lowercase=true", "turkcorpus-legacy"),
    ("sari", "hsplit"),
    ("bleu:lowercase=true", "hsplit"),
    ("sentence-splits", None),
)


def lines(key: str) -> list[str]:
    return read_lines(catalogue.fetch(key))[:SENTENCES]


def ratings() -> dict[str, np.ndarray]:
    """For each system, the annotators' mean for each sentence."""
    with zipfile.ZipFile(catalogue.fetch(f"{FOLDER}/Human_evaluation_benchmark_acl2018.ods")) as book:
        sheet = ElementTree.fromstring(book.read("content.xml"))
    rows = [
        [
            "".join(cell.itertext())
            for cell in row
            for _ in range(int(cell.get(f"{TABLE}number-columns-repeated", 1)))
        ]
        for row in sheet.iter(f"{TABLE}table-row")
    ]
    return {
        row[1]: np.array([[float(rated[k]) for k in STRUCTURAL] for rated in rows[i : i + SENTENCES]]).mean(
            axis=1
        )
        for i, row in enumerate(rows)
        if row[0] == "1"
    }


def correlations(results: list[metrics.Result], people: np.ndarray, drawn: np.ndarray) -> tuple[float, float]:
    """Spearman's, over systems and over all outputs, on these sentences."""
    systems = results[0].metric.from_stats([result.stats[drawn].sum(axis=0) for result in results])
    segments = np.concatenate([result.segments[drawn] for result in results])
    return (
        spearmanr(systems, people[:, drawn].mean(axis=1).round(9)).statistic,
        spearmanr(segments, people[:, drawn].ravel()).statistic,
    )


def main() -> None:
    sources, rated = lines(named_sets.find("nts").source), ratings()  # cased, as the systems had them
    outputs = {name: lines(f"{FOLDER}/Evaluation_system_outputs/{file}") for name, file in FILES.items()}
    outputs["Identity"] = sources
    people = np.array([rated[name] for name in outputs])
    draws = np.random.default_rng(0).integers(SENTENCES, size=(DRAWS, SENTENCES))
    print(f"| Metric | References | {len(people)} systems | {people.size:,} outputs |\n|---|---|---|---|")
    for spec, test_set in ROWS:
        references = [lines(key) for key in named_sets.find(test_set).references] if test_set else []
        prepared = metrics.parse(spec).prepare(sources, references)
        print(prepared.signature, file=sys.stderr)
        results = [prepared.score(output) for output in outputs.values()]
        ends = np.quantile([correlations(results, people, drawn) for drawn in draws], [0.025, 0.975], axis=0)
        cells = [
            f"{value:.2f} ({low:.2f} to {high:.2f})"
            for value, low, high in zip(
                correlations(results, people, np.arange(SENTENCES)), *ends, strict=True
            )
        ]
        print(f"| `{spec}` | {test_set or 'none'} | {' | '.join(cells)} |")


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
