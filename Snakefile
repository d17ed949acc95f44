# Runs one study: snakemake --cores 2 [--config study=config/turkcorpus.yaml]

from runspread.pipeline.engine.wiring import load, record

pipeline = load(workflow)


report: "workflow/report/workflow.rst"


wildcard_constraints:
    env="[^/]+",
    run="[^/]+",


rule all:
    input:
        pipeline.goal,
    localrule: True


# data → tokenise → BPE → train → translate → postprocess → evaluate → aggregate → report
#
# A step's output is record(FILE, of=[the files beside it]), and its inputs are earlier steps' records.
# Snakemake knows only the record, which is written last. It moves a declared output aside while a job runs,
# deletes it when the job fails, and makes it again when it is gone. That would cost checkpoints, or a run
# that another command has just finished, and would retrain a model that was deleted to save space.
#
# A worker gets a job.json for each run, with its files' paths and its settings. Small runs share a job.

# The rules whose text a toolkit can get: each stage of preparation is optional.
TEXT = ["data", "tokenise", "entities", "apply_phrase", "apply_bpe"]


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
