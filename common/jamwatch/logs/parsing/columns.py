"""Finds our columns among a file's, whatever their case, punctuation and units."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

from jamwatch.errors import InputError
from jamwatch.logs.parsing.units import BRACKETS

Names = Mapping[str, Sequence[str]]

KEY_NAMES: Names = {
    "cell": ("cell", "cell id", "E2 Node ID", "pci"),
    "ue": ("ue", "UE ID", "rnti"),
    "label": ("label",),
}
# The columns of a log that are not measurements.
ROW_NAMES: Names = {
    "time": ("time", "timestamp", "datetime", "time_s", "time_ms", "date", "tstamp"),
    "date": ("date",),
    **KEY_NAMES,
    "source": ("source",),
}
_MAP_THEM = "Map other names with --column OURS=YOURS"


class MissingColumnsError(InputError):
    """`likeness` orders the lines of a file by how much each looks like its header."""

    def __init__(self, wanted: str, titles: list[str], recognised: int, remedy: str = _MAP_THEM) -> None:
        found = ", ".join(title.strip()[:40] for title in titles[:50])
        super().__init__(f"{wanted}. The columns are: {found}. {remedy}")
        self.likeness = (recognised, sum(title.strip()[:1].isalpha() for title in titles))


class AmbiguousColumnsError(InputError):
    def __init__(self, name: str, places: list[int]) -> None:
        super().__init__(f"columns {places[0] + 1} and {places[1] + 1} could both be {name}; rename one")
        self.name, self.places = name, places


@lru_cache(maxsize=512)
def plain(title: str) -> str:
    bare = BRACKETS.sub("", unicodedata.normalize("NFKC", title))
    # Flattening srsRAN's JSON, as pandas does, puts this before each field.
    return re.sub(r"[\W_]", "", bare.removeprefix("ue_container.")).casefold()


def match_columns(titles: list[str], names: Names, mapping: Mapping[str, str]) -> dict[str, int]:
    """The place of each of our names that the titles have. The user's mapping comes first, then each name in turn."""
    plain_titles = [plain(title) for title in titles]
    mapped: dict[str, int] = {}
    for name, title in mapping.items():
        if name not in names:
            raise InputError(f"cannot map a column to {name!r}; the names are {', '.join(names)}")
        exact = [index for index, each in enumerate(titles) if each.strip() == title]
        places = exact or [index for index, each in enumerate(plain_titles) if each and each == plain(title)]
        if not places:
            raise MissingColumnsError(f"no column {title!r} to read as {name}", titles, len(mapped))
        mapped[name] = places[0]

    taken, chosen = set(mapped.values()), {}
    for name, spellings in names.items():
        if name in mapped:
            chosen[name] = mapped[name]
            continue
        for spelling in filter(plain_titles.__contains__, map(plain, spellings)):
            places = [index for index, each in enumerate(plain_titles) if each == spelling and index not in taken]
            if len(places) > 1:
                raise AmbiguousColumnsError(name, places)
            if places:
                chosen[name] = places[0]
                taken.add(places[0])
                break
    return chosen
