"""The workflow as a `module` of another Snakefile, the host.

Snakemake calls no handler of a module, and reads none of its profiles. The host's own settings, handlers and
environments stay as they are.
"""

import logging
from collections.abc import Callable
from typing import Any, Protocol

from ...errors import InputError

Handler = Callable[[object], None]


class Study(Protocol):
    folder: str

    def makes(self, path: str) -> bool: ...
    def start(self) -> None: ...
    def succeed(self) -> None: ...
    def fail(self) -> None: ...


def check_declaration(workflow: Any) -> None:
    if "study" not in workflow.config:
        raise InputError('The module runspread needs a study. Give it `config: {"study": "study.yaml"}`.')
    path = "results/data"
    if workflow.modifier.modify_path(path) != path:
        raise InputError(
            "The module runspread cannot take `prefix` or `replace_prefix`, since every command of runspread "
            "looks for the runs in results/. Leave it out: the study's tables have a folder of their own."
        )


def _forget(workflow: Any, jobs: list[Any]) -> None:
    """Whatever affects a run is in its path. With a record of a job's inputs and parameters, Snakemake would
    start it again for a change in those, and then all that the host makes from the report."""
    for job in jobs:
        for output in job.output:
            workflow.persistence.cleanup_metadata(output)


def _use_threads_if_alone(workflow: Any, study: Study) -> None:
    """Otherwise each of our `run:` jobs starts a Snakemake that plans the study again, which is right but
    slow. The setting is the whole workflow's, so it stays off if it would touch a rule of the host."""
    spawned = (rule for rule in workflow.rules if rule.is_run or rule.shadow_depth)
    if all(rule.run_func.__globals__.get("pipeline") is study for rule in spawned):
        workflow.execution_settings.use_threads = True


def _add_handlers(workflow: Any, study: Study) -> None:
    """They run before the host's, and only where a job of the study is due."""
    host_start, jobs = workflow._onstart, list[Any]()

    def on_start(log: object) -> None:
        jobs.extend(job for job in workflow.dag.needrun_jobs() if any(map(study.makes, job.output)))
        if jobs:
            study.start()
        host_start(log)

    def ending(study_end: Callable[[], None], host_end: Handler) -> Handler:
        def on_end(log: object) -> None:
            if jobs:
                _forget(workflow, jobs)
                study_end()
            host_end(log)

        return on_end

    workflow._onstart = on_start
    workflow._onsuccess = ending(study.succeed, workflow._onsuccess)
    workflow._onerror = ending(study.fail, workflow._onerror)


def join_host(workflow: Any, study: Study) -> None:
    """The host may declare its handlers and rules after the module, so this waits until it is executed."""
    execute = workflow.execute

    def is_news(line: logging.LogRecord) -> bool:
        """The rule `publish` names files that an earlier job has written, which Snakemake would warn of."""
        return not ("not present when the DAG was created" in str(line.msg) and study.folder in str(line.msg))

    logging.getLogger("snakemake.logging").addFilter(is_news)

    def execute_joined(*arguments: Any, **keywords: Any) -> Any:
        _use_threads_if_alone(workflow, study)
        _add_handlers(workflow, study)
        return execute(*arguments, **keywords)

    workflow.execute = execute_joined
