rule data:
    """Store the study's text under its digest."""
    output:
        "results/data/{run}/done.json",
    log:
        "results/data/{run}/log.txt",
    localrule: True
    run:
        pipeline.store_data(wildcards.run, log[0])


# One rule for each stage before training: tokenise, learn_bpe, apply_bpe and the others that
# runspread.pipeline.adapters lists. Small ones run beside the controller, and cost no allocation.
for stage in pipeline.text_stages(allocated=False):

    rule:
        name:
            stage
        input:
            pipeline.parents(stage),
        output:
            f"results/{stage}/{{env}}/{{run}}/done.json",
        log:
            f"results/{stage}/{{env}}/{{run}}/launch.log",
        localrule: True
        conda:
            pipeline.ask(stage, "conda")
        params:
            worker=pipeline.ask(stage, "command"),
        message:
            pipeline.text_rules[stage].purpose
        shell:
            "{params.worker} > {log:q} 2>&1"


for stage in pipeline.text_stages(allocated=True):

    rule:
        name:
            stage
        input:
            pipeline.parents(stage),
        output:
            f"results/{stage}/{{env}}/{{run}}/done.json",
        log:
            f"results/{stage}/{{env}}/{{run}}/launch.log",
        conda:
            pipeline.ask(stage, "conda")
        threads: pipeline.ask(stage, "threads")
        resources:
            gpu=pipeline.ask(stage, "gpus"),
            local_gpu=pipeline.local_gpus(stage),
            mem_mb=pipeline.memory(stage),
            runtime=pipeline.time(stage),
        params:
            worker=pipeline.ask(stage, "command"),
        message:
            pipeline.text_rules[stage].purpose
        shell:
            "{params.worker} > {log:q} 2>&1"
