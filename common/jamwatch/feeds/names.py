"""What a feed's gNBs and cells are called. Baselines, labels and policies go by these names, so they must last."""

from pathlib import Path

from jamwatch.feeds.address import DEFAULT_PORTS, FeedAddress
from jamwatch.feeds.reports import NO_CELL


def gnb_name(address: FeedAddress, sender: str = "") -> str:
    """Most srsRAN gNBs keep the default PCI, so only their hosts tell them apart. `sender` is a datagram's host."""
    if address.name:
        return address.name
    if address.kind == "oai+file":
        path = Path(address.path)
        return "-".join(filter(None, ("oai", path.parent.name, "" if address.is_snapshot else path.stem)))[:200]
    if address.kind == "srsran+udp":
        return f"srsran-{sender}"
    return f"srsran-{address.host}" + ("" if address.port == DEFAULT_PORTS[address.kind] else f"-{address.port}")


def cell_name(gnb: str, number: int, is_oai: bool) -> str:
    """`number` is srsRAN's PCI, or OAI's index of the cell, which older versions with their one cell leave out."""
    if number == NO_CELL or (is_oai and number == 0):
        return gnb
    return f"{gnb}-{'cell' if is_oai else 'pci'}-{number}"


def cell_number(gnb: str, name: str, is_oai: bool) -> int | None:
    """The reverse of `cell_name`, or None for another gNB's cell."""
    last = name.rpartition("-")[2]
    number = NO_CELL if name == gnb else int(last) if last.isascii() and last.isdigit() else None
    return number if number is not None and cell_name(gnb, number, is_oai) == name else None
