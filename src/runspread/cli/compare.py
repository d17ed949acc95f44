from functools import partial

from ..commands.verdicts import compare
from .analysis import add_table_arguments, answer

add_arguments = partial(add_table_arguments, function=compare)
main = partial(answer, compare)
