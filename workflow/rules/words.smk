# Stages before training that only some toolkits have.


rule entities:
    """Turn the named entities of the training text into <unk>."""
    input:
        pipeline.parents("entities"),
    output:
        update("results/entities/{env}/{run}/done.json"),
    log:
        "results/entities/{env}/{run}/launch.log",
    conda:
        pipeline.ask("entities", "conda")
    threads: pipeline.ask("entities", "threads")
    resources:
        mem_mb=pipeline.memory("entities"),
        runtime=pipeline.time("entities"),
    params:
        python=pipeline.ask("entities", "python"),
        script=os.path.join(pipeline.scripts, "text/entities.py"),
        jobs=pipeline.ask("entities", "jobs"),
    shell:
        "{params.python} {params.script:q} apply {params.jobs:q} > {log:q} 2>&1"


rule learn_phrase:
    """Find the frequent pairs of words."""
    input:
        pipeline.parents("learn_phrase"),
    output:
        update("results/learn_phrase/{env}/{run}/done.json"),
    log:
        "results/learn_phrase/{env}/{run}/launch.log",
    conda:
        pipeline.ask("learn_phrase", "conda")
    threads: pipeline.ask("learn_phrase", "threads")
    resources:
        mem_mb=pipeline.memory("learn_phrase"),
        runtime=pipeline.time("learn_phrase"),
    params:
        python=pipeline.ask("learn_phrase", "python"),
        script=os.path.join(pipeline.scripts, "text/phrase.py"),
        jobs=pipeline.ask("learn_phrase", "jobs"),
    shell:
        "{params.python} {params.script:q} learn {params.jobs:q} > {log:q} 2>&1"


rule apply_phrase:
    """Join those pairs into phrases."""
    input:
        pipeline.parents("apply_phrase"),
    output:
        update("results/apply_phrase/{env}/{run}/done.json"),
    log:
        "results/apply_phrase/{env}/{run}/launch.log",
    conda:
        pipeline.ask("apply_phrase", "conda")
    threads: pipeline.ask("apply_phrase", "threads")
    resources:
        mem_mb=pipeline.memory("apply_phrase"),
        runtime=pipeline.time("apply_phrase"),
    params:
        python=pipeline.ask("apply_phrase", "python"),
        script=os.path.join(pipeline.scripts, "text/phrase.py"),
        jobs=pipeline.ask("apply_phrase", "jobs"),
    shell:
        "{params.python} {params.script:q} apply {params.jobs:q} > {log:q} 2>&1"


rule embed:
    """Make the word vectors that a model's embeddings start from."""
    input:
        pipeline.parents("embed"),
    output:
        update("results/embed/{env}/{run}/done.json"),
    log:
        "results/embed/{env}/{run}/launch.log",
    conda:
        pipeline.ask("embed", "conda")
    threads: pipeline.ask("embed", "threads")
    resources:
        mem_mb=pipeline.memory("embed"),
        runtime=pipeline.time("embed"),
    params:
        python=pipeline.ask("embed", "python"),
        script=os.path.join(pipeline.scripts, "text/embed.py"),
        jobs=pipeline.ask("embed", "jobs"),
    shell:
        "{params.python} {params.script:q} learn {params.jobs:q} > {log:q} 2>&1"
