from runspread.pipeline.engine import snakemake_report

snakemake_report.write_copies(pipeline.folder)


rule aggregate:
    """Gather the scores into the study's tables, in results/studies/NAME. These are the main ones."""
    input:
        evaluations=pipeline.targets,
    output:
        record(pipeline.tables_stamp, of=["scores.tsv", "segments.tsv.gz", "summary.tsv", "manifest.json"]),
    log:
        pipeline.table("log.txt"),
    retries: 0
    localrule: True
    run:
        pipeline.aggregate(log[0])


rule report:
    """Analyse the tables, and write the report and the answer."""
    input:
        tables=pipeline.tables_stamp,
    output:
        record(pipeline.stamp, of=["report.html", "answer.txt", "comparisons.csv", "figures/"]),
        snakemake_report.outputs(pipeline.folder),
    log:
        pipeline.table("report.log"),
    retries: 0
    localrule: True
    run:
        pipeline.report(log[0])
        snakemake_report.write_copies(pipeline.folder)


if pipeline.is_module:

    rule publish:
        """Let the rules of the including workflow ask for the report and the main tables by name."""
        input:
            pipeline.stamp,
        output:
            [update(pipeline.table(name)) for name in pipeline.published],
        log:
            pipeline.table("publish.log"),
        localrule: True
        shell:
            "ls {output:q} > {log:q}"
