rule download:
    """Fetch a pretrained model, where there is a network."""
    input:
        pipeline.parents("download"),
    output:
        update("results/download/{env}/{run}/done.json"),
    log:
        "results/download/{env}/{run}/launch.log",
    localrule: True
    conda:
        pipeline.ask("download", "conda")
    params:
        python=pipeline.ask("download", "python"),
        script=pipeline.ask("download", "script"),  # scripts/toolkits/NAME.py, or a plug-in's
        jobs=pipeline.ask("download", "jobs"),
    shell:
        "{params.python} {params.script:q} download {params.jobs:q} > {log:q} 2>&1"


rule train:
    """Train one model. Only done.json is declared, so that Snakemake leaves its checkpoints alone."""
    input:
        pipeline.parents("train"),
    output:
        update("results/train/{env}/{run}/done.json"),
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
        python=pipeline.ask("train", "python"),
        script=pipeline.ask("train", "script"),  # scripts/toolkits/NAME.py, or a plug-in's
        jobs=pipeline.ask("train", "jobs"),
    shell:
        "{params.python} {params.script:q} train {params.jobs:q} > {log:q} 2>&1"


rule translate:
    """Decode one test set with one model, or the dev set with each of its checkpoints."""
    input:
        pipeline.parents("translate"),
    output:
        update("results/translate/{env}/{run}/done.json"),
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
        python=pipeline.ask("translate", "python"),
        script=pipeline.ask("translate", "script"),  # scripts/toolkits/NAME.py, or a plug-in's
        jobs=pipeline.ask("translate", "jobs"),
    shell:
        "{params.python} {params.script:q} predict {params.jobs:q} > {log:q} 2>&1"


rule select:
    """Choose the checkpoint that scores best on the dev set."""
    input:
        pipeline.parents("select"),
    output:
        update("results/select/{env}/{run}/done.json"),
    log:
        "results/select/{env}/{run}/launch.log",
    localrule: True
    conda:
        pipeline.ask("select", "conda")
    params:
        python=pipeline.ask("select", "python"),
        script=os.path.join(pipeline.scripts, "scorers/builtin.py"),
        jobs=pipeline.ask("select", "jobs"),
    shell:
        "{params.python} {params.script:q} select {params.jobs:q} > {log:q} 2>&1"
