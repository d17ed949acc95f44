from functools import partial

from ..commands.verdicts import power
from .analysis import add_table_arguments, answer

add_arguments = partial(add_table_arguments, function=power)
main = partial(answer, power)
