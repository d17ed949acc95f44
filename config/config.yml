# For a Snakefile that has this workflow as a module. All other settings are in the study file.
study: study.yaml
