"""Hands the compared runs' text to the section that shows what systems do to it."""

from ..analysis.texts import SetTexts
from ..design.design import Design
from ..errors import InputError
from ..tables.rows import split, system_label
from ..text.inputs import one_text


def outputs_section(design: Design, texts: dict[str, SetTexts], names: dict[str, str]) -> tuple[str, str]:
    """The first test set other than dev that has sources and output files, and its section as HTML."""
    table = design.compared.table
    for test_set, own in sorted(texts.items(), key=lambda entry: entry[0] == "dev"):
        if not own.sources or own.translates or not table.frame.index.isin(list(own.outputs)).any():
            continue
        from .simplification import Output, section  # it loads every metric

        runs, named = [], [*design.system, *design.by]
        part = table.take(table.frame.index.isin(list(own.outputs)))
        factors = [name for name in design.factors if name not in design.held]
        for levels, rows in split(part, list(dict.fromkeys([*factors, *design.by]))):
            try:
                file = own.outputs[part.frame.index[rows[0]]]
                lines = one_text(file, "").as_output(own.references, own.items)
            except InputError:  # damaged since it was scored, which `status` and `verify` report
                continue
            system = system_label({name: levels[name] for name in named})
            system = names.get(system, system)
            others = {name: level for name, level in levels.items() if name not in named}
            runs.append(Output(system, system_label(others), others, lines))
        return test_set, section(runs, own.sources, own.references, own.name)
    return "", ""
