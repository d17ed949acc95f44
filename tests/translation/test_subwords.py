"""The stage `bpe`, through its worker."""

import runpy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runspread.text.lines import read_lines
from runspread.text.steps import apply_steps

METHODS = {
    "join-bpe": [{"merges": 300}],
    "join-pieces": [{"method": f"sentencepiece-{kind}", "vocabulary": 400} for kind in ("bpe", "unigram")],
}
EACH = [(step, settings) for step, own in METHODS.items() for settings in own]


@pytest.fixture(scope="module")
def subwords(root, tmp_path_factory):
    """Learns from two files, and gives a function that splits two files."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(root / "scripts")
        worker = runpy.run_path(str(root / "scripts/text/bpe.py"))

    def learn(settings, *corpus):
        folder = tmp_path_factory.mktemp("subwords")

        def files(name, texts=((), ())):
            paths = {side: folder / f"{name}.{side}" for side in ("source", "target")}
            for path, lines in zip(paths.values(), texts, strict=True):
                path.write_bytes("".join(f"{line}\n" for line in lines).encode())
            return {side: str(path) for side, path in paths.items()}

        learned = {"learned": str(folder / "learned")}
        worker["learn"]({"settings": settings, "inputs": files("train", corpus), "outputs": learned})

        def split(*texts, **more):
            job = {
                "settings": settings | more,
                "inputs": files("in", texts) | learned,
                "outputs": files("out"),
            }
            worker["apply"](job)
            return [read_lines(path) for path in job["outputs"].values()]

        return split

    return learn


@pytest.fixture(scope="module")
def demo(root):
    return [read_lines(root / f"resources/demo/train.{side}")[:400] for side in ("complex", "simple")]


def spaced(lines):
    return [" ".join(line.split()) for line in lines]


@pytest.mark.parametrize(("step", "settings"), EACH)
def test_joining_undoes_splitting(subwords, demo, step, settings):
    split = subwords(settings, *demo)

    @given(st.lists(st.text("the car äß…½中 \t\xa0<>.", max_size=30), max_size=4))
    def check(lines):
        lines = [*lines, "the <unk>"]
        pieces, _ = split(lines, lines)
        assert apply_steps(pieces, [step]) == spaced(lines) and "<unk>" in pieces[-1].split()

    check()


@pytest.mark.slow
@pytest.mark.parametrize("joint", [True, False])
@pytest.mark.parametrize(("step", "settings"), EACH)
def test_both_sides_of_multi30k_come_back(subwords, shared, step, settings, joint):
    folder = shared / "data/multi30k/dataset/data/task1/raw"
    sides = [[read_lines(path) for path in sorted(folder.glob(f"*.{code}.gz"))] for code in ("en", "de")]
    sizes = {name: 10_000 for name in settings if name != "method"}
    split = subwords(settings | sizes | {"joint": joint}, *(side[2] for side in sides))
    texts = [[line for part in side for line in part] for side in sides]
    assert len(texts[0]) == 31_475
    assert [apply_steps(pieces, [step]) for pieces in split(*texts)] == list(map(spaced, texts))


@pytest.mark.parametrize(("step", "settings"), EACH[:2])
def test_dropout_follows_its_seed(subwords, demo, step, settings):
    split = subwords(settings, *demo)
    first, again, other = (split(*demo, dropout=0.1, seed=seed, samples=2)[0] for seed in (1, 1, 2))
    plain = split(*demo)[0]
    assert first == again != other and first[:400] != first[400:]
    assert len(" ".join(first[:400]).split()) > 1.1 * len(" ".join(plain).split())
    assert apply_steps(first, [step]) == demo[0] * 2
    assert split(*demo, dropout=1e-12, seed=1)[0] == plain  # our merging against the tool's own


@pytest.mark.parametrize(("_step", "settings"), EACH)
def test_separate_subwords_know_nothing_of_the_other_side(subwords, demo, _step, settings):
    other = [line[::-1] for line in demo[1]]
    apart, alone, joint = (
        subwords(settings | {"joint": joint}, demo[0], target)(*demo)[0]
        for joint, target in ((False, other), (False, demo[1]), (True, other))
    )
    assert apart == alone != joint
