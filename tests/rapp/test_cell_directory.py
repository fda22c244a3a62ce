"""What is kept of cells' details, and their limit."""

from rapp_optimizer.fleet import directory
from tests.support.rapp import running_rapp


async def test_emptied_details_do_not_count_towards_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(directory, "MAX_CELLS", 2)
    async with running_rapp(tmp_path) as rapp:
        await rapp.api.post("/cell-details/import", content="cell,name\nslip1,Gate\nslip2,Yard\n")
        await rapp.api.post("/cell-details/import", content="cell,name\na,Gate\n", status=422)
        await rapp.api.post("/cell-details/import", content="cell,name\nslip1,\nslip2,\na,Gate\nb,Yard\n")
        assert [each["cell"] for each in await rapp.api.get("/cell-details")] == ["a", "b"]


async def test_a_neighbour_whose_name_looks_like_a_missing_value_is_kept(tmp_path):
    async with running_rapp(tmp_path) as rapp:
        await rapp.api.post("/cell-details/import", content="cell,name,neighbours\na,NA,n/a\nb,NB,\nc,NC,NA; NB;\n")
        assert [each["neighbours"] for each in await rapp.api.get("/cell-details")] == [[], [], ["a", "b"]]


async def test_a_misspelt_id_among_many_gets_a_suggestion(tmp_path):
    rows = "".join(f"gnb_{number:05}_north,Mast {number}\n" for number in range(1000))
    async with running_rapp(tmp_path) as rapp:
        await rapp.api.post("/cell-details/import", content=f"cell,name\n{rows}")
        refusal = await rapp.api.get("/cell-details/one", cell="gnb-00987_north", status=404)
        assert 'did you mean "gnb_00987_north"' in refusal["detail"]
