import gzip
import time

from jamwatch.logs.log import UNKNOWN
from tests.support.rapp import T0, log_csv, record, running_rapp, seconds_labelled


def label(start, end, value="jammed", **more):
    return {"start_s": T0 + start, "end_s": T0 + end, "label": value, **more}


async def test_an_upload_is_stored_once_whatever_form_it_comes_in(rapp):
    clean = log_csv(60, [(20, 30)], labelled=True)
    first = await rapp.api.post("/logs", content=clean, name="day.csv", author="ana")
    again = await rapp.api.post("/logs", content=gzip.compress(clean.replace(b",", b";")), name="copy.csv.gz")

    assert again == first and await rapp.api.get("/logs") == [first]
    assert (first["rows"], first["labelled_rows"], first["channels"]) == (60, 60, ["rsrp_mean", "ul_snr"])
    assert len(list((rapp.settings.data_dir / "uploads").iterdir())) == 1
    exported = await rapp.api.get("/reports", log_id=first["id"], start_s=T0 + 19, end_s=T0 + 21)
    assert [line.split(b",")[-1] for line in exported.splitlines()] == [b"label", b"0", b"1"]


async def test_a_bad_upload_is_refused_by_its_own_name_and_leaves_nothing(tmp_path):
    async with running_rapp(tmp_path) as rapp:
        refusal = await rapp.api.post("/logs", content=b"time,price\n1,2\n", name="prices.csv", status=422)
        assert "prices.csv" in refusal["detail"] and str(tmp_path) not in refusal["detail"]
        assert await rapp.api.get("/logs") == [] and not list((tmp_path / "scratch").iterdir())

        renamed = log_csv().replace(b"ul_snr", b"Quality")
        assert "ul_snr" in (await rapp.api.post("/logs", content=renamed, column="ul_snr=Quality"))["channels"]


async def test_labels_are_corrected_and_withdrawn_with_their_history(rapp):
    log_id = (await rapp.api.post("/logs", content=log_csv(10)))["id"]

    def labels():
        return rapp.parts.library.load(log_id).label.tolist()

    await rapp.api.post("/labels", label(0, 8, "clean", log_id=log_id))
    jam = await rapp.api.post("/labels", label(2, 4, log_id=log_id, author="ana"))
    assert labels() == [0, 0, 1, 1, 0, 0, 0, 0, UNKNOWN, UNKNOWN]

    await rapp.api.put(f"/labels/{jam['id']}", label(3, 6, log_id=log_id, author="ben", note="clock was off"))
    await rapp.api.post("/labels", label(5, 7, "unknown", log_id=log_id))
    assert labels() == [0, 0, 0, 1, 1, UNKNOWN, UNKNOWN, 0, UNKNOWN, UNKNOWN]

    await rapp.api.call("DELETE", f"/labels/{jam['id']}", author="cy")
    assert labels() == [0, 0, 0, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, 0, UNKNOWN, UNKNOWN]
    history = await rapp.api.get(f"/labels/{jam['id']}/history")
    assert [(item["version"], item["author"], item["start_s"] - T0, item["withdrawn"]) for item in history] == [
        (1, "ana", 2, False),
        (2, "ben", 3, False),
        (3, "cy", 3, True),
    ]


async def test_deleting_an_upload_withdraws_its_labels_and_does_not_free_its_id(rapp):
    log_id = (await rapp.api.post("/logs", content=log_csv()))["id"]
    jam = await rapp.api.post("/labels", label(2, 4, log_id=log_id))
    await rapp.api.call("DELETE", f"/logs/{log_id}")

    assert (await rapp.api.get(f"/labels/{jam['id']}/history"))[-1]["withdrawn"]
    assert not list((rapp.settings.data_dir / "uploads").iterdir())
    assert (await rapp.api.post("/logs", content=log_csv()))["id"] != log_id


async def test_slips_in_a_label_are_named(tmp_path):
    async with running_rapp(tmp_path) as rapp:
        log_id = (await rapp.api.post("/logs", content=log_csv()))["id"]
        for body, words in [
            (label(3600, 3700, log_id=log_id), "log 1 runs from 2025-06-15 15:06:40 to 15:07:39 UTC"),
            (label(1, 2, log_id=log_id, cell="b"), "no cell 'b'"),
            (label(2, 1), "end after it starts"),
            (label(1, 2) | {"end_s": T0 * 1000}, "milliseconds"),
            (label(1, 2, lable="x"), "lable"),
        ]:
            assert words in (await rapp.api.post("/labels", body, status=422))["detail"]
        await rapp.api.post("/labels", label(1, 2, log_id=99), status=404)


async def test_a_label_on_nothing_or_far_ahead_is_refused_and_a_jam_of_half_a_day_is_doubted(rapp):
    api = rapp.api
    record(rapp, 0, 60)
    jam = await api.post("/labels", label(10, 31))
    assert jam["reports"] == 21
    for slip, status, words in [
        (label(3610, 3631), 422, "touches no report"),
        (label(10, time.time() - T0 + 12 * 3600, "clean"), 422, "at most an hour ahead"),
        (label(10, 31 + 12 * 3600), 409, "12.0 hours"),
    ]:
        assert words in (await api.post("/labels", slip, status=status))["detail"]
        assert words in (await api.put(f"/labels/{jam['id']}", slip, status=status))["detail"]
    assert seconds_labelled(rapp, 1) == [*range(10, 31)]
    assert (await api.post("/labels", slip, anyway=True))["reports"] == 50


async def test_a_withdrawn_jam_leaves_its_time_unknown_until_it_is_restored_or_called_clean(rapp):
    api = rapp.api
    record(rapp, 0, 12, ("a", "b"))
    await api.post("/labels", label(0, 10, "clean"))
    await api.post("/labels", label(3, 4, cell="b"))
    jam = await api.post("/labels", label(2, 6))
    await api.post("/labels", label(5, 7, "clean"))
    assert [each["label"]["id"] for each in jam["conflicts"]] == [1]
    path, before = f"/labels/{jam['id']}", await api.get("/reports")

    await api.call("DELETE", path)
    assert seconds_labelled(rapp, UNKNOWN) == [2, 3, 4, 10, 11] and seconds_labelled(rapp, 1, "b") == [3]
    await api.call("DELETE", path, status=409)

    await api.post(f"{path}/restore", {})
    assert await api.get("/reports") == before and [each["id"] for each in await api.get("/labels")] == [1, 2, 3, 4]
    await api.post(f"{path}/restore", {}, status=409)

    await api.call("DELETE", path)
    await api.call("DELETE", path, was_clean=True)
    assert seconds_labelled(rapp, 0) == [*range(10)]
    assert [each["id"] for each in await api.get("/labels", withdrawn=True)] == [jam["id"]]


async def test_a_new_note_lifts_no_label_over_others_and_a_stale_edit_is_refused(rapp):
    record(rapp, 0, 10)
    await rapp.api.post("/labels", label(0, 10, "clean"))
    await rapp.api.post("/labels", label(2, 4))
    await rapp.api.put("/labels/1", label(0, 10, "clean", note="checked", author="ana"), seen_version=1)
    assert seconds_labelled(rapp, 1) == [2, 3]
    refusal = await rapp.api.put("/labels/1", label(0, 5, "clean"), seen_version=1, status=409)
    assert "ana has changed label 1" in refusal["detail"]


async def test_a_schedule_labels_only_what_it_says_and_coverage_follows(rapp):
    log_id = (await rapp.api.post("/logs", content=log_csv(200, [(40, 60), (120, 140)])))["id"]
    schedule = f"start,end\n{T0 + 40},{T0 + 60}\n{T0 + 120},{T0 + 140}\n".encode()
    assert (await rapp.api.get("/coverage"))["needs"]

    await rapp.api.post("/labels/import", content=schedule + b"soon,later\n", log_id=log_id, status=422)
    assert await rapp.api.get("/labels", log_id=log_id) == []

    await rapp.api.post("/labels/import", content=schedule, log_id=log_id)
    coverage = await rapp.api.get("/coverage")
    assert (coverage["jammed_reports"], coverage["clean_reports"], coverage["bursts"]) == (40, 0, 2)
    assert "clean" in " ".join(coverage["needs"])

    await rapp.api.post("/labels/import", content=schedule, log_id=log_id, clean_between=True)
    coverage = await rapp.api.get("/coverage")
    assert (coverage["jammed_reports"], coverage["clean_reports"], coverage["needs"]) == (40, 60, [])
    assert [(log["log_id"], log["reports"]) for log in coverage["logs"]] == [(log_id, 200)]
