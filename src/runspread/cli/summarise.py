from functools import partial

from ..commands.summarise import summarise
from .analysis import add_table_arguments, answer

add_arguments = partial(add_table_arguments, function=summarise)
main = partial(answer, summarise)
