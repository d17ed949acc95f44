rule download:
    """Fetch a pretrained model, where there is a network."""
    output:
        record("results/download/{env}/{run}/done.json", of=["pretrained/"]),
    log:
        "results/download/{env}/{run}/launch.log",
    localrule: True
    conda:
        pipeline.ask("download", "conda")
    params:
        python=pipeline.ask("download", "python"),
        toolkit=pipeline.ask("download", "script"),  # scripts/toolkits/NAME.py, or a plug-in's
        jobs=pipeline.ask("download", "jobs"),
    shell:
        "{params.python} {params.toolkit:q} download {params.jobs:q} > {log:q} 2>&1"


rule train:
    """Train one model. A toolkit that needs no decoding also writes its output, scores or word vectors."""
    input:
        text=pipeline.parents("train", made_by=TEXT),
        word_vectors=pipeline.parents("train", made_by=["embed"]),
        pretrained=pipeline.parents("train", made_by=["download"]),
    output:
        record(
            "results/train/{env}/{run}/done.json", of=["model/", "output.txt", "scores.json", "vectors.bin"]
        ),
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
        toolkit=pipeline.ask("train", "script"),  # scripts/toolkits/NAME.py, or a plug-in's
        jobs=pipeline.ask("train", "jobs"),
    shell:
        "{params.python} {params.toolkit:q} train {params.jobs:q} > {log:q} 2>&1"


rule translate:
    """Decode a test set with one model, or the dev set with each of its checkpoints, into outputs.json."""
    input:
        model=pipeline.parents("translate", made_by=["train"]),
        checkpoint=pipeline.parents("translate", made_by=["select"]),
        text=pipeline.parents("translate", made_by=TEXT),
    output:
        record("results/translate/{env}/{run}/done.json", of=["output.txt", "outputs.json", "scores.json"]),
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
        toolkit=pipeline.ask("translate", "script"),  # scripts/toolkits/NAME.py, or a plug-in's
        jobs=pipeline.ask("translate", "jobs"),
    shell:
        "{params.python} {params.toolkit:q} predict {params.jobs:q} > {log:q} 2>&1"


rule select:
    """Choose the checkpoint that scores best on the dev set."""
    input:
        dev_outputs=pipeline.parents("select", made_by=["translate"]),
        dev_set=pipeline.parents("select", made_by=["data"]),
    output:
        record("results/select/{env}/{run}/done.json", of=["selection.json"]),
    log:
        "results/select/{env}/{run}/launch.log",
    localrule: True
    conda:
        pipeline.ask("select", "conda")
    params:
        python=pipeline.ask("select", "python"),
        scripts=pipeline.scripts,
        jobs=pipeline.ask("select", "jobs"),
    shell:
        "{params.python} {params.scripts:q}/scorers/builtin.py select {params.jobs:q} > {log:q} 2>&1"
