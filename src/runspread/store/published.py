"""A study's published numbers, as its layout stores them."""

from typing import TypedDict


class PublishedScore(TypedDict):
    levels: dict[str, str]  # of every factor that names the system or the task
    test_set: str
    metric: str
    score: str  # as written, since its decimals say how it was rounded


class PublishedEntry(TypedDict):
    by: str
    scores: list[PublishedScore]
    margin: float | None
    scale: list[float] | None
