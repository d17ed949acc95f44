rule data:
    """Store one corpus of the study under its digest: source.txt, target.txt, reference1.txt and so on."""
    output:
        record("results/data/{run}/done.json", of=["*.txt"]),
    log:
        "results/data/{run}/log.txt",
    localrule: True
    run:
        pipeline.store_data(wildcards.run, log[0])


rule tokenise:
    """Tokenise with Moses' rules."""
    input:
        text=pipeline.parents("tokenise", made_by=["data"]),
    output:
        record("results/tokenise/{env}/{run}/done.json", of=["source.txt", "target.txt"]),
    log:
        "results/tokenise/{env}/{run}/launch.log",
    localrule: True
    conda:
        pipeline.ask("tokenise", "conda")
    params:
        python=pipeline.ask("tokenise", "python"),
        scripts=pipeline.scripts,
        jobs=pipeline.ask("tokenise", "jobs"),
    shell:
        "{params.python} {params.scripts:q}/text/tokenise.py apply {params.jobs:q} > {log:q} 2>&1"


rule learn_bpe:
    """Learn subwords from the training text."""
    input:
        training_text=pipeline.parents("learn_bpe", made_by=["data", "tokenise", "entities", "apply_phrase"]),
    output:
        record("results/learn_bpe/{env}/{run}/done.json", of=["learned"]),
    log:
        "results/learn_bpe/{env}/{run}/launch.log",
    localrule: True
    conda:
        pipeline.ask("learn_bpe", "conda")
    params:
        python=pipeline.ask("learn_bpe", "python"),
        scripts=pipeline.scripts,
        jobs=pipeline.ask("learn_bpe", "jobs"),
    shell:
        "{params.python} {params.scripts:q}/text/bpe.py learn {params.jobs:q} > {log:q} 2>&1"


rule apply_bpe:
    """Split words into the learned pieces."""
    input:
        subwords=pipeline.parents("apply_bpe", made_by=["learn_bpe"]),
        text=pipeline.parents("apply_bpe", made_by=["data", "tokenise", "entities", "apply_phrase"]),
    output:
        record("results/apply_bpe/{env}/{run}/done.json", of=["source.txt", "target.txt"]),
    log:
        "results/apply_bpe/{env}/{run}/launch.log",
    localrule: True
    conda:
        pipeline.ask("apply_bpe", "conda")
    params:
        python=pipeline.ask("apply_bpe", "python"),
        scripts=pipeline.scripts,
        jobs=pipeline.ask("apply_bpe", "jobs"),
    shell:
        "{params.python} {params.scripts:q}/text/bpe.py apply {params.jobs:q} > {log:q} 2>&1"
