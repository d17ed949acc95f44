import json

import jsonschema
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import runspread
from runspread import InputError, InputWarning
from runspread.pipeline.study.json_schema import json_schema
from runspread.pipeline.validation import typed
from runspread.pipeline.yaml_file import Plain

FAULTS = [
    ("factors:", "factor:", ["factor: unknown key", "Did you mean 'factors'"]),
    ("updates: 400", "updates: 400\n    update: 3", ["defaults.train.update: unknown key", "'updates'"]),
    ("{tokeniser: moses}", "{tokenizer: moses}", ["levels.tokenised.tokenizer", "Did you mean 'tokeniser'"]),
    ("  bpe: {", "  bep: {", ["defaults.bep", "no stage 'bep'", "'bpe'"]),
    ("data/dev.complex", "data/nope", ["data.dev.source", "no file", "data/nope"]),
    ("data/dev.simple", "data/train.simple", ["data.dev.target", "3000 lines", "dev.complex has 100"]),
    ("data/test.simple.2", "data/dev.simple", ["data.test.references", "100 lines", "has 200"]),
    ("  dev: {source: data/dev.complex, target: data/dev.simple}\n", "", ["data.dev: is missing"]),
    ("dev: {source", "dev: {sauce", ["data.dev.sauce: unknown key", "'source'"]),
    ("class: arbitrary", "class: random", ["factors.seed.class", "'random'", "incidental"]),
    ("levels: [1, 2, 3]", "levels: [1, two]", ["factors.seed.levels[2]", "'two'", "integer"]),
    ("levels: [1, 2, 3]", "levels: [1, 1]", ["factors.seed.levels", "twice"]),
    ("levels: [1, 2, 3]", "levels: []", ["factors.seed.levels", "list"]),
    ("  seed:\n", "  seeds:\n", ["factors.seeds", "setting:", "Did you mean 'seed'"]),
    ("  seed:\n", "  score:\n", ["factors.score", "column"]),
    ("toolkit: sockeye3", "toolkit: sockeye4", ["defaults.train.toolkit", "sockeye3"]),
    ("heads: 4", "heads: 5", ["defaults.train.heads", "multiple"]),
    ("heads: 4", "heads: 4\n    heads: 2", ["defaults.train.heads", "twice"]),
    ("heads: 4", "heads: 4\n    options: {seed: 3}", ["options.seed", "Use 'seed'"]),
    ("time: 20m", "time: 20", ["defaults.train.time", "12h"]),
    ("remove-unk]}", "remove_unk]}", ["no-unk.steps[2]", "Did you mean 'remove-unk'"]),
    ("[sari, bleu]", "[sari, blue]", ["defaults.evaluate.metrics", "bleu"]),
    ("sacrebleu200}", "sacrebleu9}", ["env", "sacrebleu260"]),
    ("name: demo", "name: ../demo", ["name: cannot be"]),
    ("name: demo", "name: demo\nformat: 2", ["format", "later release"]),
    ("name: demo", "name: demo\nexclude: {text: tokenized}", ["exclude", "Did you mean 'tokenised'"]),
    ("name: demo", "name: demo\nexclude: {seed: [1, 2, 3]}", ["exclude", "every combination"]),
    ("name: demo", "name: [demo", ["not valid YAML"]),
    (
        "  cleanup:\n",
        "  luck: {class: arbitrary, stage: train, levels: {a: {seed: 7}}}\n  cleanup:\n",
        ["factors.luck.levels.a.seed", "'seed' and 'luck' both set train.seed"],
    ),
]


@pytest.mark.parametrize(
    ("command", "old", "new", "expected"),
    [*(("status", *f) for f in FAULTS), *(("run", *f) for f in FAULTS[4::12])],
)
def test_a_fault_names_the_file_the_key_and_the_fix(demo, cli, old, new, expected, command):
    demo.replace(old, new)
    answer = cli(command, "study.yaml")
    assert answer.status == 2
    assert answer.err.startswith("error: study.yaml, line ")
    for part in expected:
        assert part in answer.err
    assert not (demo.folder / "results").exists()


def test_the_line_is_that_of_the_key(demo):
    demo.replace("warmup: 50", "warmup: soon")
    line = demo.file.read_text().split("\n").index("    warmup: soon") + 1
    with pytest.raises(InputError, match=f"line {line}: defaults.train.warmup"):
        demo.plan()


JUNK = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 5)
    | st.sampled_from(["", "a", "1e-3", "{x}", "~nobody", "a\0"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "seed", ""]), inner, max_size=2)
    ),
    max_leaves=4,
)


def places(value, key=()):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    return [key, *(place for name, child in children for place in places(child, (*key, name)))]


@pytest.mark.filterwarnings("ignore::runspread.InputWarning")
@pytest.mark.parametrize("example", ["demo", "own-command", "outputs"])
@settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data(), junk=JUNK)
def test_any_value_anywhere_gives_a_plan_or_a_message(tmp_path, projects, example, data, junk):
    project = projects(tmp_path)
    project.file.unlink(missing_ok=True)
    study = {"": yaml.safe_load(runspread.init(tmp_path, example).read_text())}
    *parents, last = data.draw(st.sampled_from(places(study)[1:]))
    within = study
    for name in parents:
        within = within[name]
    within[last] = junk
    project.file.write_text(yaml.safe_dump(study[""], sort_keys=False))
    try:
        assert project.plan().rows
    except InputError as error:
        assert "study.yaml" in str(error)


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_an_option_keeps_its_number_however_it_is_spelt(number):
    assert typed(Plain(repr(number))) == typed(Plain(f"{number:.17e}")) == number


def test_labels_stay_as_typed(demo):
    demo.replace('"2.6.0":', "3.10:")
    demo.replace('"2.0.0":', "no:")
    assert {row.levels[-1] for row in demo.plan().rows} == {"3.10", "no"}


def test_the_plan_counts_what_it_will_make(demo):
    plan = demo.plan()
    assert plan.announcement(plan.missing()).split("\n")[1:] == [
        "  6 models: 0 already exist, 6 to make",
        "  24 outputs: 0 already exist, 24 to make",
        "  48 evaluations: 0 already exist, 48 to make",
    ]


def test_combinations_can_be_left_out(demo):
    demo.set("exclude", [{"text": "original", "cleanup": ["detokenised", "both"]}, {"seed": 3}])
    assert len(demo.plan().rows) == (2 + 4) * 2 * 2


def test_one_factor_at_a_time(demo):
    demo.set("design", "one-at-a-time")
    assert len(demo.plan().rows) == 1 + 1 + 2 + 3 + 1
    demo.set("always_cross", "seed")
    assert len(demo.plan().rows) == (1 + 1 + 3 + 1) * 3


def test_a_factor_is_empty_where_it_does_not_apply(demo):
    demo.set("factors.escape", {"class": "incidental", "stage": "tokenise", "levels": [True, False]})
    assert {(row.levels[0], row.levels[-1]) for row in demo.plan().rows} == {
        ("original", ""),
        ("tokenised", "true"),
        ("tokenised", "false"),
    }


def test_levels_that_are_one_run_are_pointed_out(demo):
    demo.set("factors.cleanup.levels.raw", {"steps": []})
    with pytest.warns(InputWarning, match="joined, raw come to the same.*keep_bpe"):
        demo.plan()


def test_turkcorpus_trains_on_no_source_of_dev_or_test(root, shared):
    from runspread.pipeline.plan.planner import Plan

    corpora = Plan(root / "config/turkcorpus.yaml").study.corpora.read()
    held_out = {*corpora["dev"]["source"], *corpora["source:turkcorpus"]["source"]}
    assert len(corpora["train"]["source"]) > 15_000
    assert held_out.isdisjoint(corpora["train"]["source"])
    assert len(corpora["references:turkcorpus"]) == 8


def test_the_published_schema_is_current_and_fits_the_examples(root):
    schema = json.loads((root / "config/study.schema.json").read_text())
    assert schema == json_schema(), (
        "python -m runspread.pipeline.study.json_schema > config/study.schema.json"
    )
    validator = jsonschema.Draft202012Validator(schema)
    for path in (root / "config").glob("*.yaml"):
        validator.validate(yaml.safe_load(path.read_text()))
    demo = (root / "config/demo.yaml").read_text()
    for old, new in [
        ("updates:", "update:"),
        ("tokeniser: moses", "tokenizer: moses"),
        ("arbitrary", "random"),
    ]:
        assert not validator.is_valid(yaml.safe_load(demo.replace(old, new)))


def test_init_overwrites_nothing(demo, cli):
    demo.replace("[1, 2, 3]", "[7]")
    answer = cli("init", demo.folder)
    assert (answer.status, "exists already" in answer.err) == (2, True)
    assert "[7]" in demo.file.read_text()


def test_toolkits_and_scorer_versions_cross_in_one_study(demo):
    demo.set("defaults.train", {"toolkit": "sockeye3", "updates": 20000})
    demo.set("defaults.tokenise", {"tokeniser": "moses"})
    demo.set("defaults.evaluate.metrics", ["bleu-nts", "sari"])
    systems = {name: {"toolkit": name} for name in ("sockeye3", "sockeye1")}
    systems["lstm"] = {"toolkit": "opennmt", "options": {"layers": 2}}
    cleanups = {"tokenised": [], "detokenised": ["detokenise"], "no-unk": ["remove-unk", "detokenise"]}
    factors = {
        "system": ("methodological", "train", systems),
        "seed": ("arbitrary", "train", [1, 2, 3, 4, 5]),
        "cleanup": ("methodological", "postprocess", {name: {"steps": x} for name, x in cleanups.items()}),
        "nltk": (
            "incidental",
            "evaluate",
            {"current": {"env": "nltk-py311"}, "legacy": {"env": "nltk-py27"}},
        ),
    }
    demo.set(
        "factors",
        {name: dict(zip(("class", "stage", "levels"), x, strict=True)) for name, x in factors.items()},
    )
    plan = demo.plan()
    assert [line.split(":")[0].strip() for line in plan.announcement([]).split("\n")[1:]] == [
        "15 models",
        "45 outputs",
        "90 evaluations",
    ]
    assert {row.chain.evaluation.run.adapter for row in plan.rows} == {"nltk"}


def test_a_stage_that_nothing_reads_is_pointed_out(demo, tmp_path, projects):
    demo.set("defaults.train", {"toolkit": "huggingface", "model": "m", "revision": "0" * 40, "updates": 1})
    demo.set("factors", {})
    with pytest.warns(InputWarning, match="defaults.bpe: no toolkit of this study"):
        demo.plan()
    files = projects(runspread.init(tmp_path / "files", "outputs").parent)
    files.set("defaults.tokenise.tokeniser", "moses")
    with pytest.raises(InputError, match="cannot change existing outputs"):
        files.plan()
