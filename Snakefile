# Runs one study: snakemake --cores 2 [--config study=config/turkcorpus.yaml]

import os

from runspread.pipeline.engine.wiring import load

pipeline = load(workflow)


report: "workflow/report/workflow.rst"


wildcard_constraints:
    env="[^/]+",
    run="[^/]+",


rule all:
    input:
        pipeline.goal,
    localrule: True


# tokenise → BPE → train → translate → postprocess → evaluate → aggregate → report
# Outputs are marked update(), so that Snakemake never deletes what another command has just finished.
include: "workflow/rules/text.smk"
include: "workflow/rules/words.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/scores.smk"
include: "workflow/rules/results.smk"


onstart:
    pipeline.start()


onsuccess:
    pipeline.succeed()


onerror:
    pipeline.fail()
