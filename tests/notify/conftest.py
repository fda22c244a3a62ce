import pytest

from jamwatch.paging.alertmanager import Alertmanager
from tests.support import receivers
from tests.support.programs import eventually
from tests.support.receivers import AlertmanagerProgram
from tests.support.saving import webhook


@pytest.fixture
async def inbox():
    async with webhook() as inbox:
        yield inbox


@pytest.fixture
async def pagerduty():
    async with receivers.pagerduty() as service:
        service.url = f"http://{receivers.ROUTING_KEY}@127.0.0.1:{service.port}"
        yield service


@pytest.fixture
def mail():
    with receivers.mail_server() as service:
        service.url = f"mailto://127.0.0.1:{service.port}?from=jamwatch@example.org&to=noc@example.org"
        yield service


@pytest.fixture
async def manager(program, tmp_path, inbox, monkeypatch):
    monkeypatch.setattr(Alertmanager, "check_s", 0.2)
    with AlertmanagerProgram(program("prometheus-alertmanager"), tmp_path, inbox.url, group_wait="1s") as manager:

        async def is_up():
            return await manager.firing() == []

        await eventually(is_up, manager.output)
        yield manager
