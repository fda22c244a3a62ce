"""One record for each cell, with a field for each of its policy's parameters and each of the rule's constants."""

from typing import Any

import numpy as np

from jamwatch.sem.ensemble import MASK_BITS
from jamwatch.sem.live.rule import Rule
from jamwatch.sem.parameters import Parameters

Settings = Any
SETTINGS = np.dtype([(name, "f8") for name in (*Parameters.model_fields, *Rule._fields)])


def settings_of(parameters: Parameters, rule: Rule) -> tuple[float, ...]:
    return *(MASK_BITS[value] if name == "mask" else value for name, value in parameters), *rule
