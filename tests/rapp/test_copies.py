"""The same reports are stored once, and a search never meets one of them labelled twice."""

from sqlalchemy import update

from rapp_optimizer.store.tables.labels import UploadRow
from tests.support.rapp import T0, log_csv, record

JAMS = [(20, 30)]


def two_cells(*, labelled, backwards=False):
    header, *first = log_csv(60, JAMS, labelled=labelled).splitlines()
    rows = first + log_csv(60, labelled=labelled, cell="b", seed=1).splitlines()[1:]
    return b"\n".join([header, *(reversed(rows) if backwards else rows)])


async def labelled_reports(api):
    return [log["jammed_reports"] + log["clean_reports"] for log in (await api.get("/coverage"))["logs"]]


async def test_a_copy_in_another_order_gives_the_first_upload_its_labels(rapp):
    api = rapp.api
    first = await api.post("/logs", content=two_cells(labelled=False))
    assert await labelled_reports(api) == []
    again = await api.post("/logs", content=two_cells(labelled=True, backwards=True))
    assert (again["id"], again["labelled_rows"]) == (first["id"], 120) and "same reports" in again["warnings"][0]
    assert (await api.post("/logs", content=two_cells(labelled=False, backwards=True)))["labelled_rows"] == 120

    log = rapp.parts.library.load(first["id"])
    jam = log.take(log.label == 1)
    assert (jam.time_s - T0).tolist() == [*range(20, 30)] and {jam.cell_names[cell] for cell in jam.cell} == {"a"}
    assert await labelled_reports(api) == [120] and len(list((rapp.settings.data_dir / "uploads").iterdir())) == 1


async def test_a_copy_with_other_labels_is_refused_also_if_an_earlier_release_stored_the_first(rapp):
    content = log_csv(60, JAMS, labelled=True)
    await rapp.api.post("/logs", content=content)
    with rapp.parts.database.writing() as session:
        session.execute(update(UploadRow).values(sha256="0" * 64))
    refusal = await rapp.api.post("/logs", content=content.replace(b",1\n", b",0\n"), status=409)
    assert "labels 10 of them otherwise, the first at 2025-06-15 15:07:00 UTC" in refusal["detail"]
    assert (await rapp.api.post("/logs", content=content.replace(b"-80", b"-81", 1)))["id"] == 2


async def test_a_file_that_has_grown_and_an_export_count_only_for_what_is_new(rapp):
    api = rapp.api
    for seconds, seed in ((60, 0), (100, 0), (60, 1)):
        await api.post("/logs", content=log_csv(seconds, JAMS, labelled=True, seed=seed))
    record(rapp, 1000, 50)
    await api.post("/labels", {"start_s": T0 + 1000, "end_s": T0 + 1050, "label": "clean"})
    await api.post("/logs", content=await api.get("/reports", end_s=T0 + 1030))
    assert await labelled_reports(api) == [60, 40, 60, 30, 20]
