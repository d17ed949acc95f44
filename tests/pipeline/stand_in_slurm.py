"""sbatch, squeue, sacct and scancel, for what a real Slurm cannot be made to do on demand.

`slurm.json` gives each seed's first training a part to play. Every other job runs as it is submitted.
"""

import fcntl
import json
import re
import subprocess
import sys
from pathlib import Path

command, *words = sys.argv[1:]
lock = Path("slurm.lock").open("w")  # noqa: SIM115 (held until the process ends)
fcntl.flock(lock, fcntl.LOCK_EX)
world = json.loads(Path("slurm.json").read_text())
jobs = world.setdefault("jobs", {})
cluster = next((word.partition("=")[2] for word in words if word.startswith("--clusters=")), "")


def start(job):
    subprocess.run(["sh"], input=job["script"], text=True, capture_output=True, check=False)
    job["part"] = {"state": "COMPLETED"}


refusal = None
if command == "sbatch":
    comment = words[words.index("--comment") + 1]
    seed = re.search(r"rule_train.*seed(\d+)", comment)
    part = world["parts"].pop(seed[1], {}) if seed else {}
    refusal = part.pop("refusal", None)
    if not refusal or part:
        number = str(len(jobs) + 100)
        where = words[words.index("--clusters") + 1] if "--clusters" in words else ""
        jobs[number] = {"comment": comment, "script": sys.stdin.read(), "part": part, "cluster": where}
        if not part:
            start(jobs[number])
        if not refusal:
            print(f"{number};{where}".rstrip(";"))
elif command == "squeue" and "--jobs" not in words:
    for number, job in jobs.items():
        if "looks" in job["part"]:
            job["part"]["looks"] -= 1
            if job["part"]["looks"] < 0:
                start(job)
        if job["cluster"] == cluster and "state" in job["part"]:
            print(
                number,
                job["part"]["state"],
                job["part"].get("reason", "None"),
                job["comment"],
                Path.cwd(),
                sep="|",
            )
elif command == "sacct":
    for number, job in jobs.items():
        if f"--jobs={number}" in words and "accounted" in job["part"]:
            print(f"{number}|{job['part']['accounted']}")
elif command == "scancel":
    for number in set(words) & set(jobs):
        jobs[number]["part"] = {"state": "CANCELLED"}
Path("slurm.json").write_text(json.dumps(world))
sys.exit(refusal)
