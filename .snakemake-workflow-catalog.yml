usage:
  mandatory-flags:
    desc: Name a study file. config/README.md says how to get one. runspread must be installed beside Snakemake.
    flags: --config study=study.yaml
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
