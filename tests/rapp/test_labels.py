import gzip

from jamwatch.logs.log import UNKNOWN
from tests.support.rapp import T0, log_csv, running_rapp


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
    assert 1 not in labels() and len(await rapp.api.get("/labels", log_id=log_id)) == 2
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
            (label(3600, 3700, log_id=log_id), "outside log"),
            (label(1, 2, log_id=log_id, cell="b"), "no cell 'b'"),
            (label(2, 1), "end after it starts"),
            (label(1, 2) | {"end_s": T0 * 1000}, "milliseconds"),
            (label(1, 2, lable="x"), "lable"),
        ]:
            assert words in (await rapp.api.post("/labels", body, status=422))["detail"]
        await rapp.api.post("/labels", label(1, 2, log_id=99), status=404)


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
