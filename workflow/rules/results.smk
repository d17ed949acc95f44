rule aggregate:
    """Gather the scores into the study's tables."""
    input:
        pipeline.targets,
    output:
        update(pipeline.tables_stamp),
        report(
            update(pipeline.table("summary.tsv")),
            caption="../report/summary.rst",
            category="Tables",
            labels={"table": "summary"},
        ),
        report(
            update(pipeline.table("scores.tsv")),
            caption="../report/scores.rst",
            category="Tables",
            labels={"table": "scores"},
        ),
        [
            update(pipeline.table(name))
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
        update(pipeline.stamp),
        update(pipeline.table("answer.txt")),
        report(
            update(pipeline.table("comparisons.csv")),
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
            update(pipeline.table("report.html")),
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
