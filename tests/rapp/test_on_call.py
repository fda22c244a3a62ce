"""The commands of the person on call, through the rApp to real xApps and a webhook."""

import json
import time

import pytest
import typer

from jamwatch.errors import InputError
from jamwatch_cli.commands.rapp.times import seconds
from tests.support.network import JAM_S, LAP_S, Network
from tests.support.programs import eventually
from tests.support.rapp import commands_for, running_rapp
from tests.support.saving import webhook

CELLS = "cell,name,site,latitude,longitude,neighbours\na,Gate,Plant 2,39.13,-77.22,Yard\nb,Yard,Plant 2,,,\n"


@pytest.fixture
async def inbox():
    async with webhook() as inbox:
        yield inbox


@pytest.fixture
async def network(tmp_path, inbox):
    async with Network(tmp_path, cells=3, shards=2, xapp_settings={"webhook_url": inbox.url}) as network:
        network.run = commands_for(network.rapp)
        yield network


def details_on(network):
    return [saved for xapp in network.xapps for saved in xapp.state.details.values()]


async def test_a_page_has_the_cells_name_and_its_incident_is_shown_and_acknowledged(network, inbox):
    cell, neighbour, _ = network.cells
    await network.run(f"name-cell {cell} Gate --site Plant --latitude 39.123456 --longitude -77.2")
    await network.run(f"name-cell gate --neighbour {neighbour.upper()}")
    await eventually(lambda: any(saved.details.neighbours for saved in details_on(network)))
    await network.play(JAM_S[1] - 2)
    page = await eventually(lambda: next((body for body in inbox.accepted if body["cell"] == cell), None))
    assert page["text"].startswith("Jamming detected on Gate at Plant") and page["text"].endswith(page["link"])
    assert (page["details"]["latitude_deg"], page["details"]["neighbours"]) == (39.123456, [neighbour])

    first, second, _ = sorted(incident["id"] for incident in await network.api.until("/incidents", lambda x: x[2:]))
    assert first in (listed := await network.run("incidents --cell gate")) and second not in listed
    await network.run(f"--author ana acknowledge {first}")
    await network.run(f"--author bo verdict {second} confirmed")
    await eventually(lambda: {body["author"] for body in inbox.accepted} == {None, "ana", "bo"})
    await network.play(LAP_S - JAM_S[1])
    await network.api.until(f"/incidents/{first}", lambda incident: incident["outcome"])
    shown = " ".join((await network.run(f"incident {first}")).split())
    for fact in ("name Gate", "39.123456, -77.2", "state cleared", "acknowledged by ana", page["incident"]["reason"]):
        assert fact in shown
    with pytest.raises(InputError, match="has ended"):
        await network.run(f"acknowledge {first}")


async def test_names_outlive_the_loss_of_either_service(network, tmp_path):
    await network.run(f"name-cell {network.cells[0]} Gate")
    for index in range(2):
        await network.stop_xapp(index)
        await network.start_xapp(index)
    await eventually(lambda: [saved.details.name for saved in details_on(network)] == ["Gate"])
    peers = network.rapp.settings.model_dump(include={"xapp_urls", "xapp_grpc"})
    async with running_rapp(tmp_path / "new", **peers) as new:
        assert (await new.api.until("/cell-details", bool))[0]["name"] == "Gate"
        await network.run("name-cell Gate --clear")
        await new.api.until("/cell-details", lambda cells: not cells)


async def test_a_silence_reaches_every_shard_also_one_that_was_down_and_can_be_ended(network, inbox):
    await network.stop_xapp(1)
    silence = json.loads(await network.run("--json silence --for 1h30m --reason trial", *network.cells[1:]))
    assert silence["end_s"] == pytest.approx(time.time() + 5400, abs=60)
    await network.start_xapp(1)
    await network.ready()
    await eventually(lambda: all(xapp.state.silences for xapp in network.xapps))
    await network.play(JAM_S[1] - 2)
    await eventually(lambda: "incident.opened" in inbox.events())
    assert [body["cell"] for body in inbox.accepted if body["incident"]] == network.cells[:1]
    silenced = {cell["cell"] for cell in await network.api.get("/cells") if cell["silenced_until_s"]}
    assert silenced == set(network.cells[1:]) and "running" in await network.run("silences")
    assert "ended" in await network.run(f"end-silence {silence['id']}")
    await eventually(lambda: inbox.events().count("incident.opened") == 3)


async def test_a_silence_that_is_probably_a_slip_is_refused(network):
    for line, cause in [
        (f"{network.cells[0]}x --for 1h", "no xApp has a cell .*did you mean"),
        ("--for 1h", "name the cells"),
        ("--all", "say how long"),
        ("--all --end -2h", "in the future"),
        ("--all --for 8d", "a week at most"),
    ]:
        with pytest.raises(InputError, match=cause):
            await network.run(f"silence --reason test {line}")
    assert await network.api.get("/silences") == []


async def test_only_a_cell_whose_node_is_gone_is_retired_and_it_is_then_not_listed(network, inbox):
    cell = network.cells[0]
    await eventually(lambda: not any(xapp.state.outages for xapp in network.xapps))
    with pytest.raises(InputError, match="still connected"):
        await network.run(f"retire {cell}")
    network.simulator.nodes[0].stop_reason = "switched off"
    network.simulator.links[cell].disconnect()
    await eventually(lambda: inbox.events()[-1:] == ["telemetry.lost"])
    await network.api.until("/cells", lambda cells: cells[0]["state"] == "silent")
    await network.run(f"retire {cell}")
    assert cell not in await network.run("cells")
    await eventually(lambda: inbox.events()[-1] == "telemetry.retired" and not network.ric.alarms.active)


async def test_a_test_page_passes_a_silence_and_names_each_destination_that_fails(network, inbox):
    await network.run("silence --all --for 1h --reason trial")
    assert (await network.run("--author ana test-page")).count("accepted") == 4
    assert inbox.events() == ["test.page"] * 2 and "sent by ana" in inbox.accepted[0]["text"]
    assert len(network.ric.alarms.history) == 4 and not network.ric.alarms.active
    inbox.status_for = lambda _: 403
    assert (await network.run("test-page", exit_code=1)).count("it answered 403") == 2
    await network.stop_xapp(1)
    assert "cannot reach" in await network.run("destinations", exit_code=1)


async def test_with_no_destination_a_test_page_fails(tmp_path):
    async with running_rapp(tmp_path) as rapp:
        assert "nobody is paged" in await commands_for(rapp)("test-page", exit_code=1)


@pytest.mark.parametrize(
    "text",
    [
        CELLS,
        "\ufeffOur cells\r\n\r\nCELL;Name;Site;Lat;Long;Neighbors;Mast\r\n"
        "a;Gate;Plant 2;39,13;77,22° W;yard;7\r\n;;;;;;\r\nb;Yard;Plant 2;n/a;-;;\r\n",
    ],
)
async def test_a_file_of_cells_is_imported_once_and_survives_an_export(tmp_path, text):
    (tmp_path / "cells.csv").write_text(text, newline="")
    (tmp_path / "sites.csv").write_text('cell,site\nA,"=1+1, ""x"""\n')
    async with running_rapp(tmp_path) as rapp:
        run = commands_for(rapp)
        assert "no xApp has a, b" in await run("import-cells", tmp_path / "cells.csv")
        await run("import-cells", tmp_path / "sites.csv")
        await run("cell-details --out", tmp_path / "out.csv")
        assert json.loads(await run("--json import-cells", tmp_path / "out.csv"))["changed"] == 0
    assert "'=1+1" in (tmp_path / "out.csv").read_text()
    async with running_rapp(tmp_path) as rapp:
        assert [list(cell.values()) for cell in await rapp.api.get("/cell-details")] == [
            ["a", "Gate", '=1+1, "x"', 39.13, -77.22, ["b"]],
            ["b", "Yard", "Plant 2", None, None, []],
        ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("c,Dock,,91,0,", "row 4: latitude_deg"),
        ("c,Dock,,39 E,7,", "row 4: latitude_deg: '39 E' is not in decimal degrees"),
        ("c,Dock,,39,,", "both the latitude and the longitude"),
        ("c,Dock,,,,Yrad", "its neighbour 'Yrad'"),
        ("c,Yard,,,,", "'Yard' could be b or c"),
        ("B,Dock,,,,", "more than one row is for b"),
        (",Dock,,,,", "row 4: cell"),
    ],
)
async def test_a_file_with_one_bad_row_changes_nothing(tmp_path, row, cause):
    async with running_rapp(tmp_path) as rapp:
        refusal = await rapp.api.post("/cell-details/import", content=CELLS + row, status=422)
        assert cause in refusal["detail"] and await rapp.api.get("/cell-details") == []


@pytest.mark.parametrize(
    ("text", "ahead_s"), [("now", 0), ("NOW", 0), ("-2h", -7200), ("now - 1h 30m", -5400), ("+2 days", 172_800)]
)
def test_a_time_may_be_relative(text, ahead_s):
    assert seconds(text) == pytest.approx(time.time() + ahead_s, abs=5)


@pytest.mark.parametrize("text", ["-2", "2h", "-2 months", "-h", "yesterday", "2025-03-01T14:30"])
def test_a_time_that_could_mean_two_things_is_refused(text):
    with pytest.raises(typer.BadParameter):
        seconds(text)
