# Stages before training that only some toolkits have.


rule entities:
    """Turn the named entities of the training text into <unk>."""
    input:
        training_text=pipeline.parents("entities", made_by=["data", "tokenise"]),
    output:
        record("results/entities/{env}/{run}/done.json", of=["source.txt", "target.txt"]),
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
        scripts=pipeline.scripts,
        jobs=pipeline.ask("entities", "jobs"),
    shell:
        "{params.python} {params.scripts:q}/text/entities.py apply {params.jobs:q} > {log:q} 2>&1"


rule learn_phrase:
    """Find the frequent pairs of words."""
    input:
        training_text=pipeline.parents("learn_phrase", made_by=["data", "tokenise", "entities"]),
    output:
        record("results/learn_phrase/{env}/{run}/done.json", of=["learned"]),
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
        scripts=pipeline.scripts,
        jobs=pipeline.ask("learn_phrase", "jobs"),
    shell:
        "{params.python} {params.scripts:q}/text/phrase.py learn {params.jobs:q} > {log:q} 2>&1"


rule apply_phrase:
    """Join those pairs into phrases."""
    input:
        phrases=pipeline.parents("apply_phrase", made_by=["learn_phrase"]),
        text=pipeline.parents("apply_phrase", made_by=["data", "tokenise", "entities"]),
    output:
        record("results/apply_phrase/{env}/{run}/done.json", of=["source.txt", "target.txt"]),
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
        scripts=pipeline.scripts,
        jobs=pipeline.ask("apply_phrase", "jobs"),
    shell:
        "{params.python} {params.scripts:q}/text/phrase.py apply {params.jobs:q} > {log:q} 2>&1"


rule embed:
    """Make the word vectors that a model's embeddings start from."""
    input:
        training_text=pipeline.parents("embed", made_by=TEXT),
    output:
        record("results/embed/{env}/{run}/done.json", of=["learned"]),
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
        scripts=pipeline.scripts,
        jobs=pipeline.ask("embed", "jobs"),
    shell:
        "{params.python} {params.scripts:q}/text/embed.py learn {params.jobs:q} > {log:q} 2>&1"
