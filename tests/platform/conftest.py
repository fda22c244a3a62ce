import pytest

from tests.support.ric import KPM, POLICY_TYPE, PlainNode, manual_xapp, platform


@pytest.fixture
async def ric():
    async with platform() as running:
        yield running


@pytest.fixture
async def xapp(ric):
    async with manual_xapp(ric) as running:
        yield running


@pytest.fixture
def http(xapp):
    return xapp.http


@pytest.fixture
async def link(ric):
    return await ric.connect(PlainNode(), [KPM])


@pytest.fixture
async def policies(ric, xapp):
    """The URL of the policies of a type that exists, and that the registered xApp has claimed."""
    await xapp.register()
    url = f"{ric.a1.url}/A1-P/v2/policytypes/20100"
    assert (await xapp.http.put(url, json=POLICY_TYPE)).status_code == 201
    return f"{url}/policies"
