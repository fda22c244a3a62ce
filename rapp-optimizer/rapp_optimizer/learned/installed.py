"""Which models this installation can train. Asking loads none of their libraries."""

from jamwatch.learned.extras import has_extra, require_extra
from rapp_optimizer.learned.request import FAMILIES, KINDS, ComparisonRequest, Kind
from rapp_optimizer.learned.result import TITLES


def installed_kinds() -> tuple[Kind, ...]:
    """A comparison of networks needs the extra "ml" as well."""
    return () if not has_extra("ml") else KINDS if has_extra("dl") else FAMILIES["ml"]


def kinds_for(request: ComparisonRequest) -> list[Kind]:
    """The models to train. Raises InputError, naming the extra, if a library is missing."""
    require_extra("ml", "comparing SEM with learned models")
    kinds = [kind for kind in KINDS if kind in (request.models or installed_kinds())]
    for kind in kinds:
        require_extra("dl" if kind in FAMILIES["dl"] else "ml", f"training {TITLES[kind]}")
    return kinds
