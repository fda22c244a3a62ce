"""Seeded logs whose reading depends on rows far apart, such as a decimal comma or a late row that settles the dates."""

import gzip
import io
import random
from datetime import UTC, datetime

import pandas as pd

FIRST_S = 1_749_000_000  # It is 4 June, so its date could be either way round.
TITLES = {
    "ours": ("time", "cell", "ue", "ul_snr", "cqi", "dl_kbps", "phr", "rssi"),
    "srsRAN": ("time", "pci", "rnti", "pusch_snr_db", "cqi", "dl_brate_kbps", "last_phr", "rssi"),
    "FlexRIC": ("tstamp", "nb_id", "rnti", "pusch_snr", "wb_cqi", "dl_aggr_tbs", "phr", "dl_kbps"),
}
TIME, CELL, UE, SNR, CQI, RATE, PHR, OTHER, LABEL = range(9)
# Each is written into its column in one row, or in every row before or after some row.
ODDITIES = [
    *[(SNR, text) for text in ("12,5", "12.5", "low", "1,250", "255", "")],
    *[(RATE, text) for text in ("1.600", "1,600", "900,5", "900.5", "30M", "24/0")],
    *[(CQI, text) for text in ("-1", "0", "0.2")],
    *[(UE, text) for text in ("7.0", "phone", "=1", 'a,"b"')],
    *[(OTHER, text) for text in ("", "5", "7", "n/a", "high")],
    (CELL, "1.0"),
    (PHR, "0"),
    (LABEL, "perhaps"),
]
# A log with one of these has no other: of two faults, the one that is named may depend on where the pieces end.
FAULTS = [(TIME, ""), (TIME, "-5"), (CELL, "c" * 300)]
ORDERS = {
    "by time": lambda rng, row: row[TIME],
    "roughly by time": lambda rng, row: row[TIME] + rng.uniform(0, 3),
    "by cell": lambda rng, row: row[CELL],
    "backwards": lambda rng, row: -row[TIME],
    "shuffled": lambda rng, row: rng.random(),
}


def _date(spelling):
    return lambda time_s: datetime.fromtimestamp(time_s, UTC).strftime(spelling)


def _day_number(time_s):
    return repr(time_s / 86_400 + 25_569)


SPELLINGS = [
    _day_number,
    *[repr] * 4,
    lambda time_s: str(round(time_s * 1000)),
    lambda time_s: repr(round(time_s - FIRST_S, 2)),
    lambda time_s: str(round((time_s - FIRST_S) * 1000)),
    lambda time_s: repr(time_s // 20 * 20),
    _date("%Y-%m-%dT%H:%M:%S.%fZ"),
    _date("%d/%m/%Y %H:%M:%S.%f"),
    _date("%m/%d/%Y %H:%M:%S.%f"),
    _date("%m.%d.%Y %H:%M:%S.%f"),
]


def _reports(rng, dialect):
    rows, time_s, total = [], float(FIRST_S), 0
    periods_s = rng.choices([0.04, 1.0], k=2) if dialect == "FlexRIC" else [1.0, 1.0]
    change, pause = rng.randrange(45), rng.randrange(60)
    for report in range(45):
        time_s = round(time_s + periods_s[report >= change] + (report == pause) * rng.choice([15, 12 * 86_400]), 2)
        for cell, ue in ((1, 7), (1, 8), (2, 7)):
            is_jammed, total = cell == 1 and 25 <= report < 33, total + rng.randrange(3000)
            rate = total if dialect == "FlexRIC" else rng.randrange(500, 900)
            measured = [rng.randrange(28, 31) - 22 * is_jammed, rng.randrange(12, 15), rate, rng.choice([0, 0, 20])]
            rows.append([time_s, cell, ue, *measured, rng.randrange(-70, -60), int(is_jammed)])
    return rows


def odd_log(seed):
    """The bytes of a CSV, gzip or Parquet file. About half can be read."""
    rng = random.Random(seed)
    dialect, order, spell = rng.choice(list(TITLES)), rng.choice(list(ORDERS.values())), rng.choice(SPELLINGS)
    reports = sorted(_reports(rng, dialect), key=lambda row: order(rng, row)) * rng.choice([1] * 8 + [2, 5])
    rows = [[spell(row[TIME]), *map(str, row[1:])] for row in reports]
    if spell is repr and rng.random() < 0.2:
        column, text = rng.choice(FAULTS)
        rng.choice(rows[1:])[column] = text
    elif spell is not _day_number:
        for column, text in rng.sample(ODDITIES, rng.randrange(5)):
            place = rng.randrange(len(rows))
            for row in rng.choice([rows[place : place + 1], rows[:place], rows[place:]]):
                row[column] = text
    table = pd.DataFrame(rows, columns=[*TITLES[dialect], "label"])
    if rng.random() < 0.25:
        table.to_parquet(content := io.BytesIO(), row_group_size=rng.randrange(10, 200))
        return content.getvalue()
    text = table.to_csv(sep=";", index=False).encode()
    return gzip.compress(text) if rng.random() < 0.2 else text


def with_bit_changed(content, place):
    """In a Parquet footer, this bit turns a small number, such as a column's type, into its neighbour."""
    return content[:place] + bytes([content[place] ^ 2]) + content[place + 1 :]
