# Used by `--profile slurm`. GPUs, memory and time come from the study file.
executor: slurm

# Your partition and account go here. Without them, the cluster's defaults apply.
default-resources:
  # slurm_partition: gpu
  # slurm_account: my-project
  # gpu_model: h100 # for the jobs that have 'device: cuda'
  tasks: 1

jobs: 100 # in the queue at once
local-cores: 2 # for the small steps, which run where the command was given
retries: 3 # after a time limit, too little memory or a failed node; preemption uses none
latency-wait: 60 # seconds for a shared file system to show a new file
slurm-init-seconds-before-status-checks: 10 # between two looks at the queue; up to 60 while nothing changes
