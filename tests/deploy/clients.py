"""What an operator does with a running xApp and rApp."""

import httpx

from tests.support.programs import eventually


class Api:
    def __init__(self, url, token):
        self.url, self._options = (
            url,
            {"headers": {"Authorization": f"Bearer {token}"}, "trust_env": False, "timeout": 60},
        )

    async def get(self, path):
        return await self._send("GET", path)

    async def post(self, path, body):
        return await self._send("POST", path, json=body)

    async def _send(self, method, path, **body):
        async with httpx.AsyncClient(verify=False, **self._options) as client:  # Plain HTTP; this skips loading CAs.
            answer = await client.request(method, f"{self.url}/api/v1{path}", **body)
        if answer.status_code == 503:
            raise ConnectionError(answer.text)
        return answer.raise_for_status().json()


async def roll_out(rapp, xapps, parameters, explain):
    """Push a policy, and wait until the rApp and every cell of every xApp say that it is in force."""
    await eventually(lambda: rapp.get("/status"), explain)
    rollout = await rapp.post("/rollouts", {"parameters": parameters, "approve": True, "author": "test"})

    async def in_force():
        if (await rapp.get(f"/rollouts/{rollout['id']}"))["state"] != "done":
            return False
        for xapp in xapps:
            (policy,) = await xapp.get("/policies")
            assert parameters.items() <= policy["policy"]["parameters"].items()
            assert all(cell["policy_revision"] == policy["revision"] > 0 for cell in await xapp.get("/cells"))
        return True

    await eventually(in_force, explain)
