"""The demo's report, in real browsers."""

import pandas as pd
import pytest

pytestmark = [pytest.mark.conda, pytest.mark.xdist_group("demo")]


def test_the_first_screen_of_the_demo(demo_done, first_screen):
    scores = pd.DataFrame(demo_done.table()).query("metric == 'sari' and sacrebleu == '2.6.0'")
    means = scores["score"].astype(float).groupby(scores["text"] + "+" + scores["cleanup"]).mean()
    screen = first_screen(demo_done.stored("report.html"))
    order = [means[name.removesuffix(" (baseline)")] for name in screen.systems]
    assert order == pytest.approx(sorted(means, reverse=True))
    assert list(map(float, screen.scores)) == pytest.approx(order, abs=0.051)
    assert (screen.figures, screen.runs, screen.intervals) == (1, 24, 8)
    first, matters, luck, *_ = screen.answers
    assert first.startswith(f"“{screen.systems[0].removesuffix(' (baseline)')}” leads")
    assert luck.startswith("No, it could be luck.")
    costs = sorted(means[f"original+{level}"] - means[f"tokenised+{level}"] for level in ("joined", "no-unk"))
    assert matters.startswith(
        f"Changing text from “original” to “tokenised” makes SARI worse by {costs[0]:.2f} to {costs[1]:.2f} "
        "where cleanup is “joined” or “no-unk”."
    )
    assert "“detokenised” or “both”, it makes no difference that these runs can show" in matters
    assert "say nothing about real text" in screen.description and len(screen.factors) == 3
    # Some outputs have <unk> or are tokenised, which is what the study sets out to try.
    assert screen.warnings == [] and "As the study intends" in demo_done.stored("report.html").read_text()
