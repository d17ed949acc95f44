rule postprocess:
    """Apply the post-processing steps to some outputs."""
    input:
        pipeline.parents("postprocess"),
    output:
        update("results/postprocess/{env}/{run}/done.json"),
    log:
        "results/postprocess/{env}/{run}/launch.log",
    localrule: True
    conda:
        pipeline.ask("postprocess", "conda")
    params:
        python=pipeline.ask("postprocess", "python"),
        script=os.path.join(pipeline.scripts, "text/postprocess.py"),
        jobs=pipeline.ask("postprocess", "jobs"),
    shell:
        "{params.python} {params.script:q} postprocess {params.jobs:q} > {log:q} 2>&1"


rule evaluate:
    """Score some outputs, as corpora and sentence by sentence."""
    input:
        pipeline.parents("evaluate"),
    output:
        update("results/evaluate/{env}/{run}/done.json"),
    log:
        "results/evaluate/{env}/{run}/launch.log",
    localrule: True
    conda:
        pipeline.ask("evaluate", "conda")
    params:
        python=pipeline.ask("evaluate", "python"),
        script=pipeline.ask("evaluate", "script"),  # scripts/scorers/NAME.py
        jobs=pipeline.ask("evaluate", "jobs"),
    shell:
        "{params.python} {params.script:q} score {params.jobs:q} > {log:q} 2>&1"
