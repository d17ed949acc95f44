# The stamps stand for the tables and the report, which are no declared outputs. Snakemake deletes those before
# a job, or restores them after a failure from a copy that a full disk may have cut short.
from runspread.pipeline.engine import snakemake_report

snakemake_report.write_copies(pipeline.folder)


rule aggregate:
    """Gather the scores into the study's tables."""
    input:
        pipeline.targets,
    output:
        update(pipeline.tables_stamp),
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
    output:
        update(pipeline.stamp),
        snakemake_report.outputs(pipeline.folder),
    log:
        pipeline.table("report.log"),
    retries: 0
    localrule: True
    run:
        pipeline.report(log[0])
        snakemake_report.write_copies(pipeline.folder)
