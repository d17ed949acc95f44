"""What a study with `stopping` must remember: the rules under which it has looked, and the runs that
failed."""

from collections.abc import Mapping
from pathlib import Path

from .files import FORMAT, STUDIES, read_json, write_json
from .layout import Rule
from .runs import Attempts, finished


def failed_by_itself(folder: str) -> bool:
    """Whether a run's last attempt went wrong as a diverged one does. A kill, a time limit, or a lack of
    memory or of disk space says nothing about the seed."""
    last = (Attempts(folder).entries or [{}])[-1]
    return last.get("cause") == "error" and last.get("by_itself", False) and not finished(folder)


class History:
    def __init__(self, study: str) -> None:
        self.path = Path(STUDIES, study, "looks.json")
        stored = read_json(self.path, "Restore it, or delete it.") if self.path.is_file() else {}
        # Each run's folder, and its cause. Once that folder is deleted, the run is tried again.
        self.failed: dict[str, str] = {
            folder: cause for folder, cause in stored.get("failed", {}).items() if failed_by_itself(folder)
        }
        self._rules: list[dict] = stored.get("rules", [])

    def other_rules(self, rule: Rule, outputs: list[str]) -> list[Rule]:
        seen = (own["rule"] for own in self._rules if set(own["outputs"]) & set(outputs))
        return [own for own in seen if own != rule]

    def note(self, rule: Rule | None, outputs: list[str], failed: Mapping[str, str]) -> None:
        """`rule` is None before the first look."""
        if rule and not any(
            own["rule"] == rule and set(own["outputs"]) & set(outputs) for own in self._rules
        ):
            self._rules.append({"rule": rule, "outputs": outputs})
        self.failed |= failed
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_json(self.path, {"format": FORMAT, "rules": self._rules, "failed": self.failed})
