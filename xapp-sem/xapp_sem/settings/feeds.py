"""Which feeds are read."""

from collections import Counter
from typing import Annotated

from pydantic import Field, field_validator

from jamwatch.feeds.address import FORMS, FeedAddress
from jamwatch.feeds.names import gnb_name
from jamwatch.policy.models import CellName
from jamwatch.service.settings import SettingsGroup

MAX_FEEDS = 4096


class FeedSettings(SettingsGroup):
    feeds: Annotated[list[str], Field(max_length=MAX_FEEDS)] = Field(
        default_factory=list, description=f"The gNBs' own metrics to read: {FORMS}."
    )
    same_cells: dict[CellName, CellName] = Field(
        default_factory=dict,
        description='Feeds\' cells that an E2 node reports too, with that node: {"lab-pci-1": "gnb_001_001_00000001"}.',
    )

    @field_validator("feeds")
    @classmethod
    def _each_is_one_gnb(cls, feeds: list[str]) -> list[str]:
        addresses = [FeedAddress.parse(text) for text in feeds]
        places = Counter((each.kind, each.host, each.port, each.path) for each in addresses)
        names = Counter(gnb_name(each) for each in addresses if each.name or each.kind != "srsran+udp")
        for each in addresses:
            if places[each.kind, each.host, each.port, each.path] > 1 and (each.port or each.path):
                raise ValueError(f"{each} is listed twice")
        if repeated := [name for name, count in names.items() if count > 1]:
            raise ValueError(f"two feeds would both be called {repeated[0]!r}; end each with its own ?name=NAME")
        return feeds

    @field_validator("same_cells")
    @classmethod
    def _each_node_is_one_cell(cls, same_cells: dict[str, str]) -> dict[str, str]:
        if repeated := [node for node, count in Counter(same_cells.values()).items() if count > 1]:
            raise ValueError(f"two cells cannot both be {repeated[0]!r}; name only one of that node's cells")
        return same_cells

    @property
    def feed_addresses(self) -> list[FeedAddress]:
        return [FeedAddress.parse(text) for text in self.feeds]
