rule postprocess:
    """Apply the post-processing steps to some outputs."""
    input:
        outputs=pipeline.parents("postprocess", made_by=["translate", "train", "data"]),
    output:
        record("results/postprocess/{env}/{run}/done.json", of=["output.txt"]),
    log:
        "results/postprocess/{env}/{run}/launch.log",
    localrule: True
    conda:
        pipeline.ask("postprocess", "conda")
    params:
        python=pipeline.ask("postprocess", "python"),
        scripts=pipeline.scripts,
        jobs=pipeline.ask("postprocess", "jobs"),
    shell:
        "{params.python} {params.scripts:q}/text/postprocess.py postprocess {params.jobs:q} > {log:q} 2>&1"


rule evaluate:
    """Score some outputs, as corpora and sentence by sentence."""
    input:
        outputs=pipeline.parents("evaluate", made_by=["postprocess", "translate", "train"]),
        test_set=pipeline.parents("evaluate", made_by=["data"]),  # and outputs that existed already
    output:
        record("results/evaluate/{env}/{run}/done.json", of=["scores.json"]),
    log:
        "results/evaluate/{env}/{run}/launch.log",
    localrule: True
    conda:
        pipeline.ask("evaluate", "conda")
    params:
        python=pipeline.ask("evaluate", "python"),
        scorer=pipeline.ask("evaluate", "script"),  # scripts/scorers/NAME.py
        jobs=pipeline.ask("evaluate", "jobs"),
    shell:
        "{params.python} {params.scorer:q} score {params.jobs:q} > {log:q} 2>&1"
