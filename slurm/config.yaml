# snakemake --profile slurm. The account, partitions and GPU type are set in config/site.yaml.
executor: slurm
jobs: 32
slurm-status-command: squeue  # sacct misses failed jobs on clusters with no accounting
slurm-requeue: true
retries: 3  # each with more memory and time; training resumes from its checkpoint
latency-wait: 60  # seconds for a shared disk to show a job's files
show-failed-logs: true
