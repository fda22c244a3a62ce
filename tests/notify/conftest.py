import pytest

from tests.support.saving import webhook


@pytest.fixture
async def inbox():
    async with webhook() as inbox:
        yield inbox
