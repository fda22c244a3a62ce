"""Why bytes are refused, and the limits past which they are."""

from enum import IntEnum

MAX_MESSAGE_BYTES = 1 << 20
MAX_VALUES = 1 << 18
MAX_ROWS = 1 << 16
MAX_RECORD_VALUES = 16383
MAX_FORMAT_2_UES = 4096
MAX_BATCH_ROWS = 1 << 20


class Refusal(IntEnum):
    TRUNCATED = 1
    OUT_OF_RANGE = 2
    LEFT_OVER = 3
    BAD_REAL = 4
    NOT_AN_INDICATION = 5
    NO_MESSAGE = 6
    UNKNOWN_FORMAT = 7
    NO_NAMES = 8
    VALUE_COUNT = 9
    UES_PER_PERIOD = 10
    OCUDU_LENGTH = 11
    TOO_LARGE = 12
    BATCH_FULL = 13
    DECODER_FAULT = 14


_SENTENCES = {
    Refusal.TRUNCATED: "the bytes end before the structure does",
    Refusal.OUT_OF_RANGE: "a count, length or choice is out of its range",
    Refusal.LEFT_OVER: "bytes are left over after the structure",
    Refusal.BAD_REAL: "a REAL value is malformed",
    Refusal.NOT_AN_INDICATION: "it is not an E2AP RIC indication",
    Refusal.NO_MESSAGE: "the indication holds no message",
    Refusal.UNKNOWN_FORMAT: "it uses a format or alternative that KPM 2.03 and 3.00 do not have",
    Refusal.NO_NAMES: "the report names no measurements, and its subscription is not known",
    Refusal.VALUE_COUNT: "the number of values differs from the number of measurements",
    Refusal.UES_PER_PERIOD: "format 2 with a UE list per granularity period is not supported",
    Refusal.OCUDU_LENGTH: "it has the non-conforming length that srsRAN and OCUDU write from 16,384 bytes up; "
    "subscribe to fewer measurements or UEs",
    Refusal.TOO_LARGE: f"it is past the limit of {MAX_MESSAGE_BYTES:,} bytes, {MAX_ROWS:,} rows, {MAX_VALUES:,} "
    f"values, {MAX_RECORD_VALUES:,} values in a record, or {MAX_FORMAT_2_UES:,} UEs in format 2",
    Refusal.BATCH_FULL: f"its batch is past the limit of {MAX_BATCH_ROWS:,} rows",
    Refusal.DECODER_FAULT: "the decoder failed on it, which is a bug in Jamwatch",
}


def explain(code: int) -> str:
    return _SENTENCES[Refusal(code)]
