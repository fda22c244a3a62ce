"""Advice names the option that mends a fault, and each interface has its own name for that option.

Code that the commands and the rApp share writes the command line's flag. The API says its parameter in backticks, which
the rApp's commands turn back into the flag, and the console into its control.
"""

import re

_PARAMETERS = ("anyway", "column", "date_order", "skip_outside", "zone")
# Users' own text is in quotes, or follows no space, and is left as it is.
_FLAG = re.compile(rf"(?<= )--({'|'.join(_PARAMETERS).replace('_', '-')})(?![\w-])")
_PARAMETER = re.compile(rf"`({'|'.join(_PARAMETERS)})`")


def as_parameters(message: str) -> str:
    return _FLAG.sub(lambda flag: f"`{flag[1].replace('-', '_')}`", message)


def as_flags(message: str) -> str:
    return _PARAMETER.sub(lambda parameter: f"--{parameter[1].replace('_', '-')}", message)
