"""Tables of votes, as arenas publish them: two systems and a winner in each row."""

from dataclasses import fields, replace

import numpy as np
import pandas as pd

from ..errors import AmbiguityError, InputError, Offer, flags
from ..stats import votes
from ..stats.samples import Sample
from ..tables.rows import codes_of
from ..tables.scores import Scores
from ..tables.table import Table
from ..text.vocabulary import HEADERS, plain_header
from .axes import RATER
from .design import Design, VoteColumns
from .headers import known_columns
from .labels import refuse_two_spellings, refuse_unlabelled, unlabelled
from .request import Request
from .systems import find_baseline

SYSTEM, STRENGTH = "(system)", "strength"
_SIDES = (("model_a", "model_b"), ("left", "right"), ("system_a", "system_b"))
_TIES = ("tie", "draw", "equal", "tie_(bothbad)", "both_bad", "bothbad", "both_good", "both", "neither")
_MARKS = ("winner_model_a", "winner_model_b", "winner_tie")
_PROMPTS = (*HEADERS["item"], "prompt_id", "prompt", "question")
_VOTERS = (*RATER.headers, "voter", "voter_id", "user_id", "user")
_OPTIONS = (
    *("baseline", "item", "rater", "by", "where", "fixed", "margin", "require", "correction", "alpha"),
    *("difference", "power", "higher_is_better", "test_set"),
)
"""Those that mean something for votes."""
_MOST_SYSTEMS = 2_000


def vote_columns(scores: Scores, request: Request) -> VoteColumns | None:
    """None for any other input."""
    table = scores.table
    if not scores.is_table or request.score:
        return None
    winner = table.found(["winner"]) or table.found(_MARKS)
    sides = next((found for names in _SIDES if len(found := table.found(names)) == 2), None)
    if sides is None or len(winner) not in (1, len(_MARKS)):
        return None
    usual = Request()
    for option in fields(request):
        if option.name not in _OPTIONS and getattr(request, option.name) != getattr(usual, option.name):
            raise InputError(f"{table.name}: read as votes, so leave out --{option.name.replace('_', '-')}.")
    prompt = table.column(request.item) if request.item else table.find(*_PROMPTS)
    voter = table.column(request.rater) if request.rater else table.find(*_VOTERS)
    return VoteColumns((sides[0], sides[1]), winner, prompt, voter)


def _marked_outcomes(table: Table, columns: list[str]) -> np.ndarray:
    first, second, tie = marks = np.array([table.numbers(column) for column in columns])
    if (is_bad := (first + second + tie != 1) | ~np.isin(marks, (0, 1)).all(axis=0)).any():
        place = table.place(int(np.argmax(is_bad)), columns[0])
        raise InputError(f"{place}: one of {', '.join(columns)} must be 1, and the others 0.")
    return first + tie / 2


def _outcomes(table: Table, columns: VoteColumns) -> np.ndarray:
    """For the first system of each row. A winner is named by its side, or by its own name."""
    if len(columns.winner) > 1:
        return _marked_outcomes(table, columns.winner)
    codes, names = table.levels(columns.winner[0])
    words = dict.fromkeys(_TIES, 0.5)
    for sides in (*_SIDES, ("a", "b")):
        words |= dict(zip(sides, (1.0, 0.0), strict=True))
    outcomes = np.array([words.get(plain_header(name), np.nan) for name in names])[codes]
    systems = {name for side in columns.sides for name in table.levels(side).names}
    if set(names) <= systems | {name for name in names if words.get(plain_header(name), 0.5) == 0.5}:
        outcomes[outcomes != 0.5] = np.nan
        for side, outcome in zip(columns.sides, (1.0, 0.0), strict=True):
            outcomes[table.levels(side).text() == table.levels(columns.winner[0]).text()] = outcome
    is_unknown = np.isnan(outcomes) & ~unlabelled(table, columns.winner)
    if is_unknown.any():
        row = int(np.argmax(is_unknown))
        raise InputError(
            f"{table.place(row, columns.winner[0])}: '{names[codes[row]]}' names no winner. Write "
            f"{', '.join(columns.sides)} or tie, or else give the winner's name in every row."
        )
    return outcomes


def _by_system(scores: Scores, columns: VoteColumns, kept: list[str]) -> Scores:
    """Two rows for each vote: those of the first systems, and then those of the second ones. A system's
    votes against itself say nothing of its strength. `kept` are further columns to keep."""
    table, outcomes = scores.table, _outcomes(scores.table, columns)
    labels = list(dict.fromkeys(filter(None, [columns.prompt, columns.voter, *kept])))
    for column in filter(None, [*columns.sides, columns.prompt, columns.voter]):
        refuse_unlabelled(table, column, unlabelled(table, [column], [""]) & ~np.isnan(outcomes))
    sides = [table.levels(side) for side in columns.sides]
    names = pd.Index(dict.fromkeys([*sides[0].names, *sides[1].names]))
    first, second = (names.get_indexer(pd.Index(side.names))[side.codes] for side in sides)
    rows = np.flatnonzero(first != second)
    if not len(rows) or len(names) > _MOST_SYSTEMS:
        raise InputError(
            f"{table.name}: votes need 2 to {_MOST_SYSTEMS:,} systems, and it has {len(names):,}."
        )
    frame = pd.DataFrame(
        {
            SYSTEM: pd.Categorical.from_codes(np.concatenate([first[rows], second[rows]]), names),
            STRENGTH: np.concatenate([outcomes[rows], 1 - outcomes[rows]]),
        },
        index=np.tile(table.frame.index[rows], 2),
    )
    for column in labels:
        codes, levels = table.levels(column)
        frame[column] = pd.Categorical.from_codes(np.tile(codes[rows], 2), pd.Index(levels))
    table = Table(frame, table.name)
    refuse_two_spellings(table, SYSTEM)
    return replace(
        scores, table=table, directions={STRENGTH: True}, unit="prompts" if columns.prompt else "votes"
    )


def design_of(scores: Scores, request: Request, columns: VoteColumns) -> Design:
    """Each row is a vote of its own, so no other column can tell rows apart."""
    table = scores.table
    by = list(map(table.column, request.by))
    used = [*columns.sides, *columns.winner, columns.prompt, columns.voter, *by]
    scores = _by_system(scores, columns, by)
    system = [SYSTEM]
    return Design(
        request,
        everything=scores,
        compared=scores,
        columns=known_columns(scores.table, STRENGTH),
        system=system,
        axes=(),
        by=by,
        fixed=frozenset(scores.table.levels(SYSTEM).names),
        baseline=None if request.baseline is None else find_baseline(scores, system, request.baseline),
        unused=[column for column in table.columns if column not in used],
        votes=columns,
    )


def _refuse_without_strengths(table: Table, columns: VoteColumns, won: np.ndarray, names: list[str]) -> None:
    group, never_lost = votes.one_sided(won)
    cause = f"never {'lost to' if never_lost else 'beat'} the others, so nothing shows how far apart they are"
    if len(apart := votes.strangers(won)):
        group, cause = apart, "never met the others, even through a third system"
    if not len(group):
        return
    sides = table.levels(SYSTEM).codes.reshape(2, -1)
    rest = sides[:, ~np.isin(sides, group).any(axis=0)]
    kept = [
        f"{side}={names[code]}"
        for side, codes in zip(columns.sides, rest, strict=True)
        for code in np.unique(codes)
    ]
    raise AmbiguityError(
        f"{table.name}: {', '.join(names[code] for code in group[:6])} {cause}. Add votes, or "
        "remove their rows.",
        [Offer("For the others", flags("--where", kept))] if 0 < len(kept) <= 12 else [],
    )


def vote_samples(table: Table, columns: VoteColumns) -> list[Sample]:
    """From a table that `_by_system` made, or a part of one."""
    table = table.take(~np.isnan(table.numbers(STRENGTH)))
    if not len(table):
        return []
    (systems, names), count = table.levels(SYSTEM), len(table) // 2
    prompts, voters = (codes_of(table, [c])[:count] if c else None for c in (columns.prompt, columns.voter))
    ballots = votes.Ballots(
        systems[:count], systems[count:], table.numbers(STRENGTH)[:count], prompts, voters
    )
    _refuse_without_strengths(table, columns, votes.wins(ballots, len(names)), names)
    return votes.samples(ballots, names, columns.voter or "")
