rule download:
    """Fetch a pretrained model, where there is a network."""
    input:
        pipeline.parents("download"),
    output:
        "results/download/{env}/{run}/done.json",
    log:
        "results/download/{env}/{run}/launch.log",
    localrule: True
    conda:
        pipeline.ask("download", "conda")
    params:
        worker=pipeline.ask("download", "command"),
    shell:
        "{params.worker} > {log:q} 2>&1"


rule train:
    """Train one model. Only done.json is declared, because a failure deletes what is declared."""
    input:
        pipeline.parents("train"),
    output:
        "results/train/{env}/{run}/done.json",
    log:
        "results/train/{env}/{run}/launch.log",
    conda:
        pipeline.ask("train", "conda")
    threads: pipeline.ask("train", "threads")
    resources:
        gpu=pipeline.ask("train", "gpus"),
        local_gpu=pipeline.local_gpus("train"),
        mem_mb=pipeline.memory("train"),
        runtime=pipeline.time("train"),
    params:
        worker=pipeline.ask("train", "command"),
    shell:
        "{params.worker} > {log:q} 2>&1"


rule translate:
    """Decode one test set with one model, or the dev set with each of its checkpoints."""
    input:
        pipeline.parents("translate"),
    output:
        "results/translate/{env}/{run}/done.json",
    log:
        "results/translate/{env}/{run}/launch.log",
    conda:
        pipeline.ask("translate", "conda")
    threads: pipeline.ask("translate", "threads")
    resources:
        gpu=pipeline.ask("translate", "gpus"),
        local_gpu=pipeline.local_gpus("translate"),
        mem_mb=pipeline.memory("translate"),
        runtime=pipeline.time("translate"),
    params:
        worker=pipeline.ask("translate", "command"),
    shell:
        "{params.worker} > {log:q} 2>&1"


rule select:
    """Choose the checkpoint that scores best on the dev set."""
    input:
        pipeline.parents("select"),
    output:
        "results/select/{env}/{run}/done.json",
    log:
        "results/select/{env}/{run}/launch.log",
    localrule: True
    conda:
        pipeline.ask("select", "conda")
    params:
        worker=pipeline.ask("select", "command"),
    shell:
        "{params.worker} > {log:q} 2>&1"
