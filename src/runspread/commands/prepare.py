"""Fetch and build all that a study's jobs need, so that they can run with no network."""

import os

from ..pipeline.engine.controller import snakemake_words, start
from ..pipeline.plan.planner import quiet_plan


def prepare(study: str | os.PathLike[str] = "study.yaml", *flags: str, **keywords: object) -> int:
    """Install conda, build every environment, and download data and models. Returns the exit status.

    Snakemake's flags are given as for `run`.
    """
    plan, words = quiet_plan(study), snakemake_words(flags, keywords)  # planning fetches the public data
    missing = plan.missing()
    if any(run.environment and run.environment.file for run in missing):
        one_each = {run.environment.name: run.folder for run in missing if run.environment}
        built = start(plan.study.path, [*words, "--conda-create-envs-only"], list(one_each.values()))
        if built.status:
            return built.status
    # Scoring the source once makes each metric fetch what it needs.
    online = [run.folder for run in missing if run.stage == "download"]
    online += {copy.run.folder for copy in plan.copies.values()}
    return start(plan.study.path, words, online).status
