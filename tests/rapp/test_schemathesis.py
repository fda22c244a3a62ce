"""A short seeded run over each service's own OpenAPI specification. JAMWATCH_TEST_EXAMPLES makes it longer."""

import asyncio
import os
import sys

import pytest

from tests.support.network import LAP_S, Network
from tests.support.rapp import ADMIN_TOKEN, log_csv

CHECKS = "not_a_server_error,response_schema_conformance"


@pytest.mark.parametrize("service", ["rapp", "xapp"])
async def test_no_request_gives_a_server_error(tmp_path, library, service):
    library("schemathesis")
    async with Network(tmp_path, admin_token=ADMIN_TOKEN) as network:
        await network.play(LAP_S)
        await network.api.post("/logs", content=log_csv(60, [(20, 30)], labelled=True))
        network.rapp.parts.runner.stop()  # The searches that it asks for would only burn CPU.
        url = network.rapp.url if service == "rapp" else network.xapps[0].url
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{url}/api/v1/openapi.json", "--url", url),
            *("--header", f"Authorization: Bearer {ADMIN_TOKEN}", "--checks", CHECKS, "--seed", "1"),
            *("--phases", "examples,fuzzing", "--max-examples", os.environ.get("JAMWATCH_TEST_EXAMPLES", "6")),
            *("--generation-database", "none", "--suppress-health-check", "all", "--request-timeout", "120"),
            cwd=tmp_path,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        output = (await process.communicate())[0].decode()
        assert process.returncode == 0 and "passed" in output, output
