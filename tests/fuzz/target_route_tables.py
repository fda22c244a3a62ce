"""Route tables: any text is taken or answered, targets are addresses, and a saved table reads back the same."""

from jamwatch.errors import InputError
from jamwatch.oran.rmr.frames import field_text
from jamwatch.oran.rmr.routes import RouteTable
from jamwatch.oran.rmr.settings import split_address

FULL = b"""newrt|start|t1
mse|12050|2|a:4560,b:4560;c:4560 # copies
mse|,e2mgr:3801|-1|e2term:38000
mse|12040,me:4560|-1|%meid
rte|20011|a1:4562;me:4560
rte|20010|[::1]:4560|20100
newrt|end|5
"""
NODES = b"meid_map|start\nmme_ar|e2term:38000|gnb_1 gnb_2\nmme_del|gnb_2\nmeid_map|end|2\n"
UPDATE = b"updatert|start\ndel|12050|2\nmse|12050|3|a:4560\nupdatert|end\n"


def seeds():
    return [FULL, FULL + NODES, FULL + NODES + UPDATE]


def check(data):
    table, saved = RouteTable({"me:4560"}), RouteTable()
    for outcome in table.apply(field_text(data)):
        assert outcome.payload().startswith(b"ERR " if outcome.error else b"OK ")
    assert not any(outcome.error for outcome in saved.apply(table.text()))
    assert (saved.text(), saved.skipped_records) == (table.text(), 0)
    for key in (12050, 2), (12050, 3), (12040, -1), (20011, -1), (20010, 20100):
        for target in table.targets(*key, "gnb_1"):
            try:
                split_address(target)
            except InputError as error:
                raise AssertionError(target) from error
