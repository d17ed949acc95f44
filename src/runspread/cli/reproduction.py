from functools import partial

from ..commands.reproduction import reproduction
from .analysis import add_table_arguments, answer

add_arguments = partial(add_table_arguments, function=reproduction)
main = partial(answer, reproduction)
