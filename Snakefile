# Runs one study: snakemake --cores 2 [--config study=config/turkcorpus.yaml]
# The workflow is in workflow/Snakefile. A plain `include:` would not make its first rule the default.

workflow.include("workflow/Snakefile", overwrite_default_target=True)
