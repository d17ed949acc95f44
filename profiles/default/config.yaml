# These keys win over any other profile's, so cores and resources do not belong here.
software-deployment-method: [conda]
# Whatever affects a result is hashed into its path. The other triggers would retrain after a comment.
rerun-triggers: [mtime]
# The data and aggregate rules use the plan in memory, whatever has happened to the study file since.
force-use-threads: true
# The default starts a solver for integer programs whenever a job ends.
scheduler: greedy
show-failed-logs: true
# One failed seed does not stop the others.
keep-going: true
# Each run has a lock that dies with its process, and writes done.json last. Snakemake's own lock and its
# list of unfinished jobs would only stand in the way after a crash, or of a second study.
nolock: true
ignore-incomplete: true
# A failed job's output can only be there because another command has finished it.
keep-incomplete: true
