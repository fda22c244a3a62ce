import json

import numpy as np
import pytest
from typer.testing import CliRunner

from jamwatch.errors import InputError
from jamwatch.oran.e2ap import encode_indication
from jamwatch.oran.kpm import IndicationEncoder
from jamwatch.oran.mac import wire as mac
from jamwatch_cli.main import app
from tests.support.e2 import IDS, TIME_S, real_message

(PDU,) = IndicationEncoder(["Any_name", "B", "C"]).encode(IDS, TIME_S, np.array([8]), np.array([[-84.31, np.nan, 16]]))


@pytest.fixture
def decode(tmp_path):
    def run(text, *options):
        (tmp_path / "hex").write_text(text)
        result = CliRunner().invoke(app, ["decode", *options, str(tmp_path / "hex")], catch_exceptions=False)
        return json.loads(result.stdout)

    return run


@pytest.mark.parametrize(
    "text", [PDU.hex(), f"\ufeff{PDU.hex(' ').upper()}\r\n", PDU.hex(":"), ", ".join(f"0x{byte:02x}" for byte in PDU)]
)
def test_hex_as_tools_write_it(decode, text):
    assert decode(text) == [{"ue": "gnb:8", "values": {"Any_name": -84.31, "B": None, "C": 16}}]


def test_a_bare_message_and_an_infinity_that_json_lacks(decode):
    assert decode(real_message(b"\x40").hex(), "--message") == [{"ue": "node", "values": {"[1]": None}}]


@pytest.mark.parametrize(
    ("text", "reason"), [("", "0 hex digits"), ("000", "3 hex digits"), ("00zz", "'z'"), (PDU.hex()[:-8], "end before")]
)
def test_a_bad_file_is_refused_with_its_cause(decode, text, reason):
    with pytest.raises(InputError, match=reason):
        decode(text)


def test_oais_mac_service_model_is_known_by_its_function_or_its_length(decode):
    records = np.zeros(1, mac.RECORD)
    records["rnti"], records["dl_bler"], records["dl_bytes"] = 0xBEEF, 0.1, 5000
    message, ids = mac.encode_message(TIME_S, records), IDS._replace(function=mac.FUNCTION_ID)
    [row] = decode(encode_indication(ids, mac.HEADER, message).hex())
    assert (row["ue"], row["values"]["dl_bler"], row["values"]["dl_bytes"]) == ("rnti:beef", 0.1, 5000)
    assert decode(message.hex(), "--message") == [row]
    with pytest.raises(InputError, match="have 184 bytes"):
        decode(encode_indication(ids, mac.HEADER, message + bytes(8)).hex())
