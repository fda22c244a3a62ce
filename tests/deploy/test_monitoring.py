import json
import re

import httpx
import yaml
from prometheus_client.parser import text_string_to_metric_families

from helm.generate import ROOT
from rapp_optimizer.service import Rapp
from rapp_optimizer.settings import RappSettings
from tests.support.xapp import running_ric

FILES = ROOT / "helm" / "jamwatch-xapp" / "files"
RULES = [rule for group in yaml.safe_load((FILES / "alerts.yml").read_text())["groups"] for rule in group["rules"]]
PANELS = json.loads((FILES / "dashboard.json").read_text())["panels"]
QUERIES = [target["expr"].replace("$__rate_interval", "1m") for panel in PANELS for target in panel["targets"]]


def test_the_alerts_fire_when_they_should(run):
    assert "SUCCESS" in run("promtool", "test", "rules", "tests/deploy/alerts_test.yml")


def test_the_dashboard_s_queries_parse(run, tmp_path):
    rules = [{"record": f"query_{number}", "expr": query} for number, query in enumerate(QUERIES)]
    (tmp_path / "rules.yml").write_text(json.dumps({"groups": [{"name": "dashboard", "rules": rules}]}))
    assert f"{len(QUERIES)} rules found" in run("promtool", "check", "rules", tmp_path / "rules.yml")


def test_the_runbook_covers_each_alert():
    runbook = (ROOT / "docs" / "runbook.md").read_text()
    assert [rule["alert"] for rule in RULES if f"`{rule['alert']}`" not in runbook] == []


async def test_every_metric_and_label_value_that_is_used_is_served(tmp_path):
    async with running_ric(tmp_path) as ric, ric.xapp() as xapp:
        peers = {
            "xapp_urls": [xapp.url],
            "xapp_grpc": [f"127.0.0.1:{xapp.grpc_port}"],
            "mediator_url": ric.platform.a1.url,
        }
        settings = RappSettings(port=0, data_dir=tmp_path / "rapp", xapp_token=xapp.tokens.admin, **peers)
        async with Rapp(settings) as rapp, httpx.AsyncClient(trust_env=False) as client:
            served = "".join([(await client.get(f"{service.url}/metrics")).text for service in (xapp, rapp)])
    families = list(text_string_to_metric_families(served))
    samples = [sample for family in families for sample in family.samples]
    expressions = " ".join([*QUERIES, *(rule["expr"] for rule in RULES)])
    for name, selector in re.findall(r"(jamwatch_\w+)(?:\{(.*?)\})?", expressions):
        labelled = [sample.labels for sample in samples if sample.name == name]
        # That of the learned models has no sample until there is one.
        assert labelled or name in {family.name for family in families}, name
        for label, values in re.findall(r'(\w+)[=!]~?"(.*?)"', selector) if labelled else ():
            assert set(values.split("|")) <= {labels[label] for labels in labelled}, name
