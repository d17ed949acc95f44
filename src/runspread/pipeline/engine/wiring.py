"""What the rules ask of the plan. Most methods answer for one stage, given a job's wildcards."""

import atexit
import inspect
import json
import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

from snakemake.io import ancient
from snakemake.ioflags import update
from snakemake_interface_common.exceptions import WorkflowError

from ...errors import InputError, InputWarning, WarningKind, noting, warn
from ...store.files import RESULTS, STUDIES
from ...store.layout import stage_of
from ...store.names import check_name_is_free
from ...store.report import check_report, edited_report_files
from ...store.runs import finished, read_job
from ...store.study import StoredStudy, note_uses
from ...system.locations import BUNDLE, SCRIPTS, worker_module
from ..plan.changes import Changes
from ..plan.identity import StageRun
from ..plan.planner import Plan
from ..waits import foretell
from . import as_module, platforms
from .bad_scores import reopen_bad_runs
from .conda import deploys_with, do_without_conda, share_environments, use_conda
from .launch import Launch, batches, in_common, launch_of, store_text, write_jobs
from .progress import Progress
from .rounds import AGAIN, Interruption, go_on, go_past_failures, last_look, left_out, note_look
from .slurm_executor import clusters_in, use_for_slurm
from .slurm_queue import partition_limits
from .slurm_requests import grown
from .snakemake_main import collect_rarely

ForJob = Callable[..., Any]
_gpu = worker_module("_gpu")
# Beyond this many, finished evaluations are left out of Snakemake's graph, but for one of each kind.
_GRAPH_LIMIT = 200
_MOST_JOBS, _SECONDS_A_JOB = 100_000, 0.0015  # in Snakemake's graph, which also takes 25 kB for each
_ABOUT_ENVIRONMENTS = ("--report", "--conda", "--list-conda", "--containerize", "--archive")
# Snakemake's advice on mixing channels, though the environments have one; and its note on each run that
# shared another's job.
_NOISE = ("strict channel priorities", "Missing metadata for file", "Assuming unrestricted")
_CONFIG_KEYS = {
    "study",
    "keep_runs",
    "overwrite",
    "runspread_run",
    "runspread_from",
    "runspread_only",
    "runspread_note",
}


def _tell_controller(workflow: Any, **fields: str) -> bool:
    if listens := "runspread_note" in workflow.config and workflow.is_main_process:
        os.write(int(workflow.config["runspread_note"]), f"{json.dumps(fields)}\n".encode())
    return listens


def _study_path(config: Mapping[str, Any]) -> Path:
    """The controller's is absolute, since Snakemake may change the folder. Messages want the short one."""
    path = Path(str(config.get("study", BUNDLE / "config" / "demo.yaml")))
    within = "runspread_run" in config and path.is_relative_to(Path.cwd())
    return path.relative_to(Path.cwd()) if within else path


@contextmanager
def _plain_messages(workflow: Any = None) -> Iterator[None]:
    """Snakemake would show our errors under a traceback, and exit with 1. Given the workflow, an error is
    left to the controller, if there is one."""
    notes: list[InputWarning] = []
    try:
        with noting(notes):
            yield
    except (InputError, OSError) as error:
        if not (workflow and _tell_controller(workflow, error=str(error))):
            print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    for message in () if AGAIN in os.environ else notes:
        print(f"warning: {message}", file=sys.stderr)


@contextmanager
def _logged(log: str) -> Iterator[None]:
    notes: list[InputWarning] = []
    with open(log, "w", encoding="utf-8") as stream:
        try:
            with noting(notes):
                yield
        except (InputError, OSError) as error:
            print(f"error: {error}", file=stream)
            raise WorkflowError(str(error)) from None
    for note in notes:
        print(f"warning: {note}", file=sys.stderr)


def _for_job(function: Any) -> ForJob:
    """Snakemake inspects a function anew for every job, which is quick once the answer is stored."""
    function.__signature__ = inspect.signature(function)
    return function


def _folder(stage: str, wildcards: Any) -> str:
    return f"{RESULTS}/{stage}/{wildcards.env}/{wildcards.run}"


def _environment_files(runs: Iterable[StageRun]) -> set[Path]:
    return {run.environment.file for run in runs if run.environment and run.environment.file}


def record(path: str, of: Sequence[str]) -> Any:
    """The one output that Snakemake is told of. `of` shows a reader the files that it stands for."""
    return update(path)


class Rules:
    """A cluster job needs no more than this. It reads its job.json, so the study can be edited meanwhile."""

    stamp = f"{STUDIES}/.plan"
    scripts = SCRIPTS
    tables_stamp = f"{STUDIES}/.tables"
    folder = STUDIES
    published = ("report.html", "answer.txt", "scores.tsv", "summary.tsv")

    def __init__(self, workflow: Any) -> None:
        self.workflow = workflow
        self.is_module = not workflow.modifier.is_main_snakefile()
        self.targets: list[str] = []
        self.goal: list[str] = []

    def table(self, name: str) -> str:
        return f"{self.folder}/{name}"

    def launch(self, folder: str) -> Mapping[str, Any]:
        return read_job(folder)["launch"]

    def parents(self, stage: str, made_by: Sequence[str]) -> ForJob | list[str]:
        """The records of the runs that a job of `stage` reads, among those of the rules `made_by`."""
        return []

    def ask(self, stage: str, what: str) -> Any:
        return _for_job(lambda wildcards: self.launch(_folder(stage, wildcards))[what])

    def _on_slurm(self) -> bool:
        return getattr(self.workflow.executor_plugin, "name", None) == "slurm"

    def _growing(self, stage: str, what: str) -> ForJob:
        def answer(wildcards: Any, attempt: int) -> int | None:
            folder = _folder(stage, wildcards)
            asked = self.launch(folder)[what]
            if not (asked and self._on_slurm()):
                return asked
            pairs = (text.split("=", 1) for text in self.workflow.resource_settings.default_resources.args)
            given = {name: value.strip("'\"") for name, value in pairs}
            named = next((given[key] for key in ("cluster", "clusters", "slurm_cluster") if key in given), "")
            clusters = named or clusters_in(given.get("slurm_extra", ""))
            return grown(
                folder, what, asked, partition_limits(clusters, given.get("slurm_partition", ""))[what]
            )

        return _for_job(answer)

    def local_gpus(self, stage: str) -> ForJob | int:
        """A resource of its own, since its limit is set before Snakemake says where the jobs will run."""
        gpus = Rules.ask(self, stage, "gpus")
        return self.ask(stage, "gpus") and _for_job(lambda job: gpus(job) if self.workflow.local_exec else 0)

    def memory(self, stage: str) -> ForJob:
        return self._growing(stage, "memory")

    def time(self, stage: str) -> ForJob:
        return self._growing(stage, "time")


class Pipeline(Rules):
    def __init__(self, workflow: Any) -> None:
        super().__init__(workflow)
        self._config = config = workflow.config  # a module's own, which is in place only while it is read
        if (unknown := config.keys() - _CONFIG_KEYS) and not self.is_module:
            raise InputError(
                f"--config has no key '{min(unknown)}'. Choose the study with '--config study=FILE', "
                "and put its settings in that file."
            )
        path = _study_path(config)
        with chdir(config.get("runspread_from", ".")):  # `verify` redoes the stored plan in another folder
            self.plan = plan = Plan(path)
        if self.is_module and plan.stopping:
            raise plan.study.document.error(
                ("stopping",),
                "starts Snakemake anew after each look, which a module cannot do. Call `runspread "
                "run` from a "
                "rule's shell, or give a fixed list of seeds.",
            )
        self.stamp, self.folder = plan.stamp, plan.folder
        _tell_controller(workflow, stamp=os.path.abspath(plan.stamp))
        self.tables_stamp = self.table(f".tables-{plan.stamp.rpartition('-')[2]}")
        only = config.get("runspread_only")  # `verify` and `prepare` ask for some runs, and no tables
        if only is not None:
            plan.aim_at(plan.runs[folder] for folder in only)
        elif workflow.is_main_process and AGAIN not in os.environ and not workflow.output_settings.dryrun:
            reopen_bad_runs(plan)
        self._missing = plan.missing()
        names = (run.environment.name for run in self._missing if run.environment)
        platforms.check_environments(plan.study.path, names)
        self._left_out = left_out(self._missing)
        self._batches = batches([run for run in self._missing if run.folder not in self._left_out])
        self._launches: dict[str, Launch] = {}
        self._overwrite = str(config.get("overwrite", "")).lower() == "true"
        self._in_common = in_common(plan.runs.values())
        # Each stage with one that it reads from: in the plan, and as the rules have it.
        self._edges = {(run.stage, parent.stage) for run in plan.runs.values() for parent in run.parents}
        self._declared_edges: set[tuple[str, str]] = set()
        if only is None and workflow.is_main_process:
            check_name_is_free(plan.folder, plan.study.path)
            self._check_code()
            self._announce()
            self._check_size()
            self._renew_damaged_tables()
            self._check_report()
        self._progress = None
        if config.get("runspread_run") == "progress" and not workflow.output_settings.dryrun:
            folders = [run.folder for run in self._missing]
            self._progress = Progress(
                workflow, plan.layout, folders, lambda f: [run.folder for run in self._job(f)]
            )
        self._set_up_conda()
        self.targets = self._named(plan.targets)
        self._in_round = only is None and plan.stopping is not None and not plan.stopping.ended
        self._interruption = Interruption()
        logging.getLogger("snakemake.logging").addFilter(self._interruption)
        # With runs left out, it is the tables that fail the command.
        self.goal = [self.stamp] if only is None and (self._left_out or not self._in_round) else self.targets
        self._tables = only is None
        self._analysis_failed = False
        self._gpus = _gpu.visible() if self._gpu_environments() else []
        if self._gpus:
            workflow.register_resource("local_gpu", len(self._gpus))

    def _check_code(self) -> None:
        edits, is_dry = self.plan.edits(), self.workflow.output_settings.dryrun
        if self._config.get("keep_runs") and AGAIN not in os.environ:
            if (changes := self._changes()) and "train" in map(stage_of, changes.redone()):
                raise InputError(
                    f"{self.plan.study.path}: --keep-runs is for code that is not under 'files', and cannot "
                    f"keep these runs. Undo the change, or leave the flag out. {changes.cost()}"
                )
            if not is_dry:
                edits.keep()
            return
        edits.check(adding_runs=any(run.adapter == "command" for run in self._missing))
        if not is_dry:
            edits.note_unrecorded()

    def _changes(self) -> Changes | None:
        with suppress(InputError):  # damaged tables, which are written anew
            if self._missing and (stored := StoredStudy(self.folder)).rows:
                return Changes(self.plan, stored)
        return None

    def _announce(self) -> None:
        said = [last_look(self.plan)]
        if AGAIN not in os.environ:
            changes = self._changes()
            said[:0] = [self.plan.announcement(self._missing), changes.cost() if changes else ""]
        say = partial(print, *filter(None, said), sep="\n", file=sys.stderr)
        say()
        if self.workflow.output_settings.dryrun and self._missing:  # whose list of jobs scrolls it away
            atexit.register(say)

    def _check_size(self) -> None:
        jobs = len(set(map(id, self._batches.values())))
        if jobs > _MOST_JOBS:
            raise self.plan.study.document.error(
                ("factors",),
                f"need {jobs:,} jobs, and one command takes {_MOST_JOBS:,}. Run some of the levels first, "
                "and then add the rest.",
            )
        foretell(f"Putting {jobs:,} jobs in order", jobs * _SECONDS_A_JOB)

    def _renew_damaged_tables(self) -> None:
        if not os.path.exists(self.stamp):
            return
        pages = [page for page in map(self.table, ("report.html", "answer.txt")) if not os.path.exists(page)]
        if damaged := StoredStudy(self.folder).damaged() + pages:
            warn(
                f"{damaged[0]} is missing or has changed, so the study's tables are written again.",
                WarningKind.REMARK,
            )
            for stamp in () if self.workflow.output_settings.dryrun else (self.stamp, self.tables_stamp):
                Path(stamp).unlink(missing_ok=True)

    def _check_report(self) -> None:
        """Before any job, and only if the report is going to be written."""
        if self.workflow.output_settings.dryrun:
            return
        if self._overwrite and edited_report_files(self.folder):
            Path(self.stamp).unlink(missing_ok=True)
        elif not os.path.exists(self.stamp):
            check_report(self.folder)

    def _set_up_conda(self) -> None:
        """A dry run, or new tables from finished runs, installs nothing. Reports show the environments."""
        workflow = self.workflow
        about_environments = any(word.startswith(_ABOUT_ENVIRONMENTS) for word in sys.argv[1:])
        is_needed = _environment_files(self.plan.runs.values() if about_environments else self._missing)
        if is_needed and deploys_with(workflow, "conda") and not workflow.output_settings.dryrun:
            use_conda(workflow, _environment_files(self.plan.runs.values()), self._building)
            if not self.is_module:
                share_environments(workflow)
        elif not self.is_module:
            do_without_conda(workflow)

    def _check_conda(self) -> None:
        if (files := _environment_files(self._missing)) and not deploys_with(self.workflow, "conda"):
            raise InputError(
                f"{self.plan.study.path}: its jobs need the conda environment {min(files).stem}. Give "
                "Snakemake the flag --sdm conda."
            )

    def makes(self, path: str) -> bool:
        """Whether it is the output of one of our rules."""
        return os.path.dirname(path) in self.plan.runs or os.path.dirname(path) == self.folder

    def _gpu_environments(self) -> set[str]:
        on_gpu = (run.environment for run in self._missing if run.settings.get("device") == "cuda")
        return {environment.name for environment in on_gpu if environment}

    def _check_gpus(self) -> None:
        """On a cluster the GPU is known only inside the job, whose worker makes the same check first."""
        here = self.workflow.executor_plugin and self.workflow.local_exec
        for environment in sorted(self._gpu_environments()) if here else ():
            try:
                _gpu.usable(environment, self._gpus)
            except worker_module("_folder").JobError as error:
                raise InputError(f"{self.plan.study.path}: {error}") from None

    @contextmanager
    def _building(self, name: str, left: int) -> Iterator[None]:
        with _plain_messages():
            self._check_gpus()  # before gigabytes are downloaded for nothing
            with self._progress.building(name, left) if self._progress else nullcontext():
                yield

    def _is_done(self, run: StageRun) -> bool:
        return run.folder not in self._batches and run.folder not in self._left_out

    def _named(self, runs: list[StageRun]) -> list[str]:
        """What to ask Snakemake for: the job of each missing run, and finished runs for its report."""
        done = [run for run in runs if self._is_done(run)]
        if len(done) > _GRAPH_LIMIT:
            kinds = {}
            for row in self.plan.rows:
                made = (row.chain.model, row.chain.output.run, row.chain.evaluation.run)
                if self._is_done(made[-1]) and finished(made[-1].folder):
                    kinds[tuple(run and run.environment and run.environment.name for run in made)] = made[-1]
            done = list(kinds.values())
        jobs = {self._batches[run.folder][-1].done: None for run in runs if run.folder in self._batches}
        return [*jobs, *(ancient(run.done) for run in done)]

    def _job(self, folder: str) -> list[StageRun]:
        return self._batches.get(folder) or [self.plan.runs[folder]]

    def launch(self, folder: str) -> Mapping[str, Any]:
        if folder not in self._launches:
            self._launches[folder] = launch_of(self._job(folder))
        return self._launches[folder]

    def ask(self, stage: str, what: str) -> Any:
        """A plain value where one will do, since Snakemake is slow to call a function for every job."""
        value = self._in_common.get((stage, what), "{}")
        return super().ask(stage, what) if "{" in str(value) else value  # a brace would start a wildcard

    def parents(self, stage: str, made_by: Sequence[str]) -> ForJob | list[str]:
        edges = {(stage, earlier) for earlier in made_by} & self._edges
        self._declared_edges |= edges
        if not edges:
            return []
        return _for_job(lambda wildcards: self._inputs(_folder(stage, wildcards), made_by))

    def _inputs(self, folder: str, made_by: Sequence[str]) -> list[str]:
        parents = {
            parent.folder: parent
            for run in self._job(folder)
            for parent in run.parents
            if parent.stage in made_by
        }
        if folder not in self._batches:
            # Snakemake reruns whatever follows a file that it makes again, even an ancient one. So a
            # finished run names only the parents that exist, which keeps the graph whole for reports.
            parents = {f: run for f, run in parents.items() if f not in self._batches and finished(f)}
        return [ancient(done) for done in dict.fromkeys(self._job(f)[-1].done for f in parents)]

    def start(self) -> None:
        assert self._edges == self._declared_edges, (
            f"No rule has the input {self._edges - self._declared_edges}"
        )
        with _plain_messages():
            self._check_conda()
            self._check_gpus()
            if self._tables:
                note_uses(self.plan.layout)
                note_look(self.plan)
            write_jobs(self._missing, self.plan)

    def store_data(self, run_id: str, log: str) -> None:
        run = self.plan.runs[f"{RESULTS}/data/{run_id}"]
        with _logged(log):
            store_text(run, self.plan.text_of(run))

    def aggregate(self, log: str) -> None:
        from .aggregate import aggregate

        with _logged(log):
            check_name_is_free(self.folder, self.plan.study.path)  # another may have begun at the same time
            if not aggregate(self.plan.layout, self.tables_stamp):
                raise InputError("Some runs are missing. Run the same command again.")

    def report(self, log: str) -> None:
        from .aggregate import write_report

        self._analysis_failed = True
        with _logged(log):
            write_report(self.folder, self._overwrite)
        Path(self.stamp).touch()
        self._analysis_failed = False

    def _next_round(self, after_failure: bool) -> None:
        if self._in_round and not self._interruption.seen:
            with _plain_messages():
                go_on(self.plan, after_failure)

    def succeed(self) -> None:
        """`runspread run` prints the answer also when there was nothing to do, so it is left to that."""
        from ...reporting.terminal import print_summary

        if self._progress:
            self._progress.stop()
        self._next_round(after_failure=False)
        if self._tables and "runspread_run" not in self._config and os.path.exists(self.stamp):
            print_summary(StoredStudy(self.folder))

    def fail(self) -> None:
        """One failed run does not cost the study: the tables are made from what finished."""
        from ...reporting.terminal import print_answer, print_summary
        from .aggregate import aggregate, write_report

        if self._progress:
            self._progress.stop()
        if self.is_module and os.path.exists(self.stamp):  # the study is done, and a job of the host failed
            return
        if self._tables and not (self._interruption.seen or self.is_module):
            with _plain_messages():
                go_past_failures(self._batches)
        self._next_round(after_failure=True)
        if self._tables:
            try:
                check_name_is_free(self.folder, self.plan.study.path)
                if not self._analysis_failed:
                    aggregate(self.plan.layout)
                Path(self.stamp).unlink(missing_ok=True)
                write_report(self.folder, self._overwrite)
                (print_answer if "runspread_run" in self._config else print_summary)(StoredStudy(self.folder))
            except (InputError, OSError) as error:
                if not (self._analysis_failed and self._progress):  # which has shown it
                    print(f"error: {error}", file=sys.stderr)


def _load_as_module(workflow: Any) -> Rules:
    """Each `use rule` reads the module's Snakefile again, and gets the same plan."""
    if workflow.remote_exec:
        return Rules(workflow)
    with _plain_messages():
        as_module.check_declaration(workflow)
        pipeline = getattr(workflow, "runspread_pipeline", None)
        if pipeline is None:
            pipeline = workflow.runspread_pipeline = Pipeline(workflow)
            as_module.join_host(workflow, pipeline)
        elif not os.path.samefile(pipeline.plan.study.path, workflow.config["study"]):
            raise InputError(
                "A workflow can have the module runspread for one study only, since two would have the same "
                "rules for results/. For a further study, call `runspread run` from a rule's shell."
            )
    return pipeline


def load(workflow: Any) -> Rules:
    if workflow.remote_exec:
        os.environ["RUNSPREAD_ALLOCATED"] = "1"
    if not workflow.modifier.is_main_snakefile():
        return _load_as_module(workflow)
    logging.getLogger("snakemake.logging").addFilter(lambda line: not any(x in str(line.msg) for x in _NOISE))
    if workflow.remote_exec:
        share_environments(workflow)
        return Rules(workflow)
    use_for_slurm()
    collect_rarely()
    with _plain_messages(workflow):
        if deploys_with(workflow, "apptainer"):
            raise InputError(
                "--sdm apptainer would run nothing in a container: no rule has one, since a job needs this "
                "machine's runspread and your own scripts. Leave it out, and the jobs run in their pinned "
                "conda environments. To contain it all, start runspread itself with `apptainer exec`."
            )
        return Pipeline(workflow)
