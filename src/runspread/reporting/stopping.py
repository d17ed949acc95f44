"""What a reader should know of a study that stopped when its answer was in."""

import statistics

from ..store.study import StoredStudy
from ..text.lines import count
from .appendix import duration


def savings(study: StoredStudy) -> str:
    if not (entry := study.layout.get("stopping")):
        return ""
    if not entry["ended"]:
        return "The study has not come to its end, so these decisions can change."
    saved = entry["budget"] - entry["models"]
    said = f"The study used {entry['models']} of a budget of {count(entry['budget'], 'model')}."
    if saved and (seconds := [run.seconds for run in study.runs.values() if run.stage == "train"]):
        time = duration(saved * statistics.fmean(seconds))
        said += f" The other {saved} would have taken about {time} to train."
    return said
