from functools import partial

from ..commands.verdicts import leaderboard
from .analysis import add_table_arguments, answer

add_arguments = partial(add_table_arguments, function=leaderboard)
main = partial(answer, leaderboard)
