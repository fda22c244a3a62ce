import re
import signal
import sys

import httpx

from tests.support.programs import Program, eventually

DEMO = [sys.executable, "-m", "jamwatch_cli", "demo"]
SITES_APART_M = 500
LINK = re.compile(r"console: (\S+)/console/#token=(\S+)&event=(\d+)")


def test_the_demo_tells_the_whole_story_and_ends_by_itself(tmp_path):
    with Program(DEMO, tmp_path / "output") as demo:
        assert demo.process.wait() == 0, demo.output()
    story = demo.output()
    steps = ["switches on", "DETECTED", "switches off", "CLEARED", "bursts labelled", "far cell: revision 1"]
    assert re.search(".*".join(steps), story, re.DOTALL), story
    cold_start, tuned = (float(f1) for f1 in re.findall(r": F1 ([\d.]+)", story)[-2:])
    assert tuned > max(cold_start + 0.05, 0.8), story
    sent, decided = re.search(r"sent: ([\d,]+); decided: ([\d,]+)", story).groups()
    assert sent == decided
    cells = re.search(r"incidents in (\d+) cells are one event.*Pulsed every 40 s.*90% region", story, re.DOTALL)
    assert int(cells[1]) >= 5 and int(re.search(r"the jammer (\d+) m from", story)[1]) < SITES_APART_M, story


async def test_the_demo_can_stay_up_until_it_is_interrupted(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    with Program([*DEMO, "--stay"], tmp_path / "output", {"TMPDIR": str(scratch)}) as demo:
        await eventually(lambda: "4. Approved" in demo.output(), demo.output)
        found = await eventually(lambda: LINK.search(demo.output()), demo.output)
        async with httpx.AsyncClient(headers={"Authorization": f"Bearer {found[2]}"}, trust_env=False) as client:
            assert len((await client.get(f"{found[1]}/api/v1/cells")).json()) == 16
            assert (await client.get(f"{found[1]}/api/v1/events/{found[3]}")).json()["source"]["regions"]
        demo.process.send_signal(signal.SIGINT)
        await eventually(lambda: demo.process.poll() is not None, demo.output)
    assert demo.process.returncode == 0, demo.output()
    assert not list(scratch.glob("jamwatch-demo-*"))
