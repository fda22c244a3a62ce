"""The rApp takes the files and options that `jamwatch detect` takes, and keeps what that would read."""

import json

from jamwatch.logs.reader import read_log
from tests.feeds import texts
from tests.support.logs import assert_same_log
from tests.support.rapp import commands_for, running_rapp


async def test_a_folder_of_every_kind_of_file_is_kept_as_it_reads(shared, tmp_path):
    folder = shared / "cases/files"
    async with running_rapp(tmp_path) as rapp:
        uploads = json.loads(await commands_for(rapp)("--json upload", folder))
        assert {each["name"] for each in uploads} == {path.name for path in folder.iterdir()}
        for each in uploads:
            assert_same_log(rapp.parts.library.uploads.log(each["id"]), read_log(folder / each["name"]))


async def test_columns_are_named_as_for_detect_and_odd_labels_cost_a_warning(tmp_path):
    content = b"time,SNR,dl_bler,cqi,label\n1,275,25,9,barrage\n"
    async with running_rapp(tmp_path) as rapp:
        upload = await rapp.api.post(
            "/logs", content=content, column=["UL_SNR = SNR (0.1 dB)", "dl_bler=(%)", "cqi= -"]
        )
    assert (upload["channels"], upload["labelled_rows"]) == (["ul_snr", "dl_bler"], 0)
    assert ["'barrage' is not a label" in each for each in upload["warnings"]] == [True]


async def test_whatever_is_stored_can_be_loaded(tmp_path):
    a_minute_apart = texts.json_lines(texts.udp_report(60 * n - texts.START_S, texts.UE) for n in range(9))
    async with running_rapp(tmp_path) as rapp:
        upload = await rapp.api.post("/logs", content=a_minute_apart.encode())
        assert len(rapp.parts.library.uploads.log(upload["id"])) == 9
        assert "no measurements" in (await rapp.api.post("/logs", content=b"time,cqi\n1,\n", status=422))["detail"]
