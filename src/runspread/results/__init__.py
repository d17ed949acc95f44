"""What the statistics functions return: the lists and dicts of `--json`, which also show themselves."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ..errors import InputError, suggest
from ..reporting import views
from ..spelling import respeller
from .records import Comparison, Plan, Score, Standing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from pandas import DataFrame

__all__ = ["Comparison", "Plan", "Records", "Result", "Score", "Sections", "Standing"]

RecordT = TypeVar("RecordT", bound=Mapping[str, Any])


class Result:
    """It prints as the command's answer, and shows as a table in a notebook."""

    def __init__(self, make_view: Callable[[], views.View]) -> None:
        self._make_view, self._respell = make_view, respeller()

    @cached_property
    def _view(self) -> views.View:
        view = self._make_view()
        return view.reworded(self._respell) if self._respell else view

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle has what is shown, and not the analysis behind it."""
        return vars(self) | {"_view": self._view, "_make_view": None}

    def to_text(self, full: bool = False) -> str:
        """What the command prints. Over a screenful is cut to the answer and one table, unless `full`."""
        if full or not self._view.is_shortened:
            return views.as_text(self._view.parts)
        how = "print(result.to_text(full=True))" if self._respell else "add --full"
        return f"{views.as_brief_text(self._view)}\n\nTo see the rest, {how}."

    def to_markdown(self) -> str:
        """What `--markdown` prints: a comment for a pull request, with the details folded away."""
        return views.as_markdown(self._view)

    def to_latex(self) -> str:
        """Each table as a float with a caption. They need the package booktabs."""
        return views.as_latex(self._view)

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw the result with Matplotlib, on `ax` or in a new figure, and return the figure.

        Metrics have scales of their own, so of several metrics it shows the first.
        """
        from ..reporting.drawing.axes import figure_of

        if self._view.chart is None or not self._view.chart.rows:
            raise InputError("This result has no numbers to draw. Print it to see why.")
        return figure_of(self._view.chart, ax)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return views.as_html(self._view)


def _flat(record: Mapping[str, Any]) -> dict[str, Any]:
    """Where a row stands comes first: its system, test set, metric and levels."""
    place = {key: record[key] for key in ("system", "output", "test_set", "metric") if record.get(key)}
    for column, level in (record.get("levels") or {}).items():
        place[f"level_{column}" if column in record else column] = level
    values = {}
    for key, value in record.items():
        if key == "ci" or key.endswith("_ci"):
            values[f"{key}_low"], values[f"{key}_high"] = value or (None, None)
        elif key not in ("levels", "columns"):
            values[key] = value
    return place | values


def _frame(records: Iterable[Mapping[str, Any]]) -> "DataFrame":
    import pandas

    return pandas.DataFrame(list(map(_flat, records)))


class Records(Result, list[RecordT], Generic[RecordT]):
    """A list of plain dicts, one for each row of the result."""

    def __init__(self, records: Iterable[Any], make_view: Callable[[], views.View]) -> None:
        list.__init__(self, records)
        Result.__init__(self, make_view)

    def to_frame(self) -> "DataFrame":
        """A row for each record. An interval `ci` becomes `ci_low` and `ci_high`, and `levels` columns."""
        return _frame(self)


class Sections(Result, dict[str, Any]):
    """A plain dict, some of whose values are lists of records."""

    def __init__(self, sections: Mapping[str, Any], make_view: Callable[[], views.View], main: str) -> None:
        dict.__init__(self, sections)
        Result.__init__(self, make_view)
        self._main = main

    def to_frame(self, section: str | None = None) -> "DataFrame":
        """The records under one key, by default the main one, as `Records.to_frame` gives them."""
        tables = {
            key: value
            for key, value in self.items()
            if isinstance(value, list) and all(isinstance(record, Mapping) for record in value)
        }
        section = section or self._main
        if section not in tables:
            raise InputError(f"The result has no table '{section}'. {suggest(section, tables)}")
        return _frame(tables[section])
