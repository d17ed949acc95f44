rule postprocess:
    """Apply the post-processing steps to some outputs."""
    input:
        pipeline.parents("postprocess"),
    output:
        "results/postprocess/{env}/{run}/done.json",
    log:
        "results/postprocess/{env}/{run}/launch.log",
    localrule: True
    conda:
        pipeline.ask("postprocess", "conda")
    params:
        worker=pipeline.ask("postprocess", "command"),
    shell:
        "{params.worker} > {log:q} 2>&1"


rule evaluate:
    """Score some outputs, as corpora and sentence by sentence."""
    input:
        pipeline.parents("evaluate"),
    output:
        "results/evaluate/{env}/{run}/done.json",
    log:
        "results/evaluate/{env}/{run}/launch.log",
    localrule: True
    conda:
        pipeline.ask("evaluate", "conda")
    params:
        worker=pipeline.ask("evaluate", "command"),
    shell:
        "{params.worker} > {log:q} 2>&1"


rule aggregate:
    """Gather the scores into the study's tables."""
    input:
        pipeline.targets,
    output:
        pipeline.tables_stamp,
        report(
            pipeline.table("summary.tsv"),
            caption="../report/summary.rst",
            category="Tables",
            labels={"table": "summary"},
        ),
        report(
            pipeline.table("scores.tsv"),
            caption="../report/scores.rst",
            category="Tables",
            labels={"table": "scores"},
        ),
        [
            pipeline.table(name)
            for name in (
                "runs.tsv",
                "factors.tsv",
                "baselines.tsv",
                "segments.tsv.gz",
                "sources.tsv.gz",
                "manifest.json",
            )
        ],
    log:
        pipeline.table("log.txt"),
    retries: 0
    localrule: True
    run:
        pipeline.aggregate(log[0])


rule report:
    """Analyse the tables, and write the report and the answer."""
    input:
        pipeline.tables_stamp,
        pipeline.table("scores.tsv"),
    output:
        pipeline.stamp,
        pipeline.table("answer.txt"),
        report(
            pipeline.table("comparisons.csv"),
            caption="../report/comparisons.rst",
            category="Tables",
            labels={"table": "comparisons"},
        ),
        report(
            directory(pipeline.table("figures")),
            patterns=["{figure,[a-z]+}-{scores}.svg"],
            caption="../report/figure.rst",
            category="Figures",
            labels={"figure": "{figure}", "scores": "{scores}"},
        ),
        report(
            pipeline.table("report.html"),
            caption="../report/report.rst",
            category="Tables",
            labels={"table": "report"},
        ),
    log:
        pipeline.table("report.log"),
    retries: 0
    localrule: True
    run:
        pipeline.report(log[0])
