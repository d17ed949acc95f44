rule data:
    """Store the study's text under its digest."""
    output:
        update("results/data/{run}/done.json"),
    log:
        "results/data/{run}/log.txt",
    localrule: True
    run:
        pipeline.store_data(wildcards.run, log[0])


rule tokenise:
    """Tokenise with Moses' rules."""
    input:
        pipeline.parents("tokenise"),
    output:
        update("results/tokenise/{env}/{run}/done.json"),
    log:
        "results/tokenise/{env}/{run}/launch.log",
    localrule: True
    conda:
        pipeline.ask("tokenise", "conda")
    params:
        python=pipeline.ask("tokenise", "python"),
        script=os.path.join(pipeline.scripts, "text/tokenise.py"),
        jobs=pipeline.ask("tokenise", "jobs"),
    shell:
        "{params.python} {params.script:q} apply {params.jobs:q} > {log:q} 2>&1"


rule learn_bpe:
    """Learn subwords from the training text."""
    input:
        pipeline.parents("learn_bpe"),
    output:
        update("results/learn_bpe/{env}/{run}/done.json"),
    log:
        "results/learn_bpe/{env}/{run}/launch.log",
    localrule: True
    conda:
        pipeline.ask("learn_bpe", "conda")
    params:
        python=pipeline.ask("learn_bpe", "python"),
        script=os.path.join(pipeline.scripts, "text/bpe.py"),
        jobs=pipeline.ask("learn_bpe", "jobs"),
    shell:
        "{params.python} {params.script:q} learn {params.jobs:q} > {log:q} 2>&1"


rule apply_bpe:
    """Split words into the learned pieces."""
    input:
        pipeline.parents("apply_bpe"),
    output:
        update("results/apply_bpe/{env}/{run}/done.json"),
    log:
        "results/apply_bpe/{env}/{run}/launch.log",
    localrule: True
    conda:
        pipeline.ask("apply_bpe", "conda")
    params:
        python=pipeline.ask("apply_bpe", "python"),
        script=os.path.join(pipeline.scripts, "text/bpe.py"),
        jobs=pipeline.ask("apply_bpe", "jobs"),
    shell:
        "{params.python} {params.script:q} apply {params.jobs:q} > {log:q} 2>&1"
