"""All that knows Snakemake, conda or Slurm."""
