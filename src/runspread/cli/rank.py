from functools import partial

from ..commands.rank import rank
from .analysis import add_table_arguments, answer

add_arguments = partial(add_table_arguments, function=rank)
main = partial(answer, rank)
