import asyncio
import json
from contextlib import AsyncExitStack

import httpx
import pytest
import yaml

from tests.deploy import loopback
from tests.deploy.clients import Api, roll_out
from tests.deploy.cluster import NAMESPACES, running_cluster
from tests.feeds.live.gnbs import CLEAN_DB, JAMMED_DB, UdpGnb, ues
from tests.feeds.texts import udp_report
from tests.support.programs import Redis, eventually


def rendered(run, part, *settings):
    text = run("helm", "template", f"helm/jamwatch-{part}", *(f"--set={setting}" for setting in settings))
    return [each for each in yaml.safe_load_all(text) if each]


def data_volumes(objects):
    pods = [each["spec"]["template"]["spec"] for each in objects if each["kind"] == "Deployment"]
    return [volume for pod in pods for volume in pod["volumes"] if volume["name"] == "data"]


@pytest.mark.parametrize("part", NAMESPACES)
def test_lint(run, part):
    assert "0 chart(s) failed" in run("helm", "lint", "--strict", f"helm/jamwatch-{part}")


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("settings.perod_ms=100", "perod_ms"),
        ("settings.period_ms=1", "period_ms"),
        ("settings.webhook_url=http://127.0.0.1/secret", "webhook_url"),
        ("name=httpjam", "name"),
        ("shards=2,redis.host=", "shards share policies through Redis"),
        ("settings.feeds={srsran+udp://127.0.0.1:55555}", "no gNB could reach"),
        ("settings.feeds={srsran+udp://0.0.0.0:55555}", "set feeds.senders"),
        ("settings.feeds={srsran+udp://0.0.0.0:55555},shards=2", "only one shard"),
    ],
)
def test_values_that_could_not_work_are_refused(run, setting, message):
    with pytest.raises(AssertionError, match=message):
        rendered(run, "xapp", setting)


def test_only_the_platform_reaches_rmr_and_an_empty_list_lets_nobody_in(run):
    def allowed(*settings):
        (policy,) = (each for each in rendered(run, "xapp", *settings) if each["kind"] == "NetworkPolicy")
        return {
            (namespace, port["port"])
            for rule in policy["spec"]["ingress"]
            for namespace in rule["from"][0]["namespaceSelector"]["matchExpressions"][0]["values"]
            for port in rule["ports"]
        }

    assert {namespace for namespace, port in allowed() if port.startswith("rmr")} == {"ricplt"}
    assert {namespace for namespace, _ in allowed("networkPolicy.clientNamespaces=null")} == {"ricplt"}


def test_the_chart_opens_a_port_and_mounts_a_folder_for_the_feeds_that_it_is_given(run):
    feeds = ["srsran+udp://0.0.0.0:5555?name=du", "srsran+ws://gnb.ran:8001", "oai+file:///var/feeds/nrMAC_stats.log"]
    given = ["feeds.senders[0].ipBlock.cidr=10.1.0.0/24", "feeds.volume.persistentVolumeClaim.claimName=oai"]
    objects = rendered(run, "xapp", f"settings.feeds={{{','.join(feeds)}}}", *given)
    specs = {(each["kind"], each["metadata"]["name"]): each.get("spec") for each in objects}
    pod, service = specs["Deployment", "ricxapp-jamwatch"]["template"], specs["Service", "jamwatch-feeds"]
    assert service["ports"] == [{"name": "udp-5555", "port": 5555, "protocol": "UDP"}]
    assert service["selector"].items() <= pod["metadata"]["labels"].items()
    assert specs["NetworkPolicy", "jamwatch-xapp"]["ingress"][-1] == {
        "from": [{"ipBlock": {"cidr": "10.1.0.0/24"}}],
        "ports": [{"port": 5555, "protocol": "UDP"}],
    }
    assert {"name": "feeds", "persistentVolumeClaim": {"claimName": "oai"}} in pod["spec"]["volumes"]
    variables = {each["name"]: each.get("value") for each in pod["spec"]["containers"][0]["env"]}
    assert json.loads(variables["JAMWATCH_XAPP_FEEDS"]) == feeds


def test_the_rapps_claim_binds_to_a_local_folder_where_there_is_no_storage_class(run):
    by_kind = {each["kind"]: each for each in rendered(run, "rapp", "volume.localPath=/srv/j,volume.localNode=ric")}
    volume, claim = by_kind["PersistentVolume"], by_kind["PersistentVolumeClaim"]
    assert (claim["spec"]["volumeName"], claim["spec"]["storageClassName"]) == (volume["metadata"]["name"], "")
    assert volume["spec"]["local"] == {"path": "/srv/j"}
    assert "PersistentVolume" not in {each["kind"] for each in rendered(run, "rapp")}
    with pytest.raises(AssertionError, match="localNode"):
        rendered(run, "rapp", "volume.localPath=/srv/j")


@pytest.mark.parametrize("volume", ["volume.storageClass=fast", "volume.localPath=/srv/j,volume.localNode=ric"])
def test_each_shard_keeps_its_state_on_a_claim_of_its_own(run, volume):
    objects = rendered(run, "xapp", "shards=2", volume)
    claims = {each["metadata"]["name"]: each["spec"] for each in objects if each["kind"] == "PersistentVolumeClaim"}
    assert [each["persistentVolumeClaim"]["claimName"] for each in data_volumes(objects)] == list(claims)
    assert len(claims) == 2
    local = {each["metadata"]["name"]: each["spec"] for each in objects if each["kind"] == "PersistentVolume"}
    for name, claim in claims.items():
        if "localPath" in volume:
            assert local[claim["volumeName"]]["claimRef"] == {"namespace": "ricxapp", "name": name}
        else:
            assert (claim["storageClassName"], local) == ("fast", {})


def test_by_default_the_xapp_makes_no_claim_that_would_stay_pending(run):
    objects = rendered(run, "xapp")
    assert data_volumes(objects) == [{"name": "data", "emptyDir": {}}]
    assert "PersistentVolumeClaim" not in {each["kind"] for each in objects}


def test_the_rules_and_the_dashboard_can_come_with_the_chart(run):
    by_kind = {each["kind"]: each for each in rendered(run, "xapp", "monitoring.rules=true,monitoring.dashboard=true")}
    assert by_kind["PrometheusRule"]["spec"]["groups"][0]["rules"][0]["alert"] == "JamwatchJamming"
    assert json.loads(by_kind["ConfigMap"]["data"]["jamwatch.json"])["uid"] == "jamwatch"


async def test_the_charts_install_upgrade_and_run(program, run, tmp_path):
    """One story, since an API server is slow to start."""
    async with running_cluster(program, run, tmp_path) as cluster:
        assert "token was not found" in cluster.deploy("rapp", "tlsSecret=tls", "xapp.caSecret=ca")
        cluster.deploy("sim")
        cluster.deploy("xapp", "tlsSecret=tls", "rappCaSecret=ca")
        tokens = {key: secret["data"] for key, secret in cluster.objects("secrets").items() if "tokens" in key[1]}
        assert len(tokens) == 2

        cluster.deploy("sim", "standIn=true", "settings.scenario=near-and-far", "settings.speed=20")
        cluster.deploy("xapp", "shards=2", "settings.clock=header", "volume.localPath=/srv/j,volume.localNode=ric")
        cluster.deploy("rapp", "xapp.shards=2")
        deployments, services, secrets = map(cluster.objects, ("deployments", "services", "secrets"))
        assert {key: secrets[key]["data"] for key in tokens} == tokens

        # The namespaces enforce the restricted profile, which the server checks on pods alone.
        for (namespace, name), deployment in deployments.items():
            spec = deployment["spec"]["template"]["spec"]
            assert spec["containers"][0]["securityContext"]["readOnlyRootFilesystem"]
            pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}
            cluster.kubectl("create", "--dry-run=server", "-n", namespace, "-f", "-", stdin=json.dumps(pod))

        cluster.helm("uninstall", "jamwatch-rapp", "-n", "nonrtric")
        cluster.helm("uninstall", "jamwatch-xapp", "-n", "ricxapp")
        claims = cluster.objects("persistentvolumeclaims").values()
        assert ["deletionTimestamp" in claim["metadata"] for claim in claims] == [False] * 3

    containers, hosts = loopback.from_kubernetes(deployments, services, secrets, tmp_path, loopback.addresses())
    shards = [containers[f"ricxapp-jamwatch-{index}"] for index in range(2)]
    async with AsyncExitStack() as stack:
        redis = stack.enter_context(Redis(program("redis-server"), tmp_path))
        hosts["service-ricplt-dbaas-tcp.ricplt"] = "127.0.0.1"
        hosts["policymanagementservice.nonrtric"] = containers["jamwatch-sim"].address
        for shard in shards:
            shard.env["DBAAS_SERVICE_PORT"] = str(redis.port)  # as the RIC's ConfigMap would
        output = stack.enter_context(loopback.started(containers, hosts, tmp_path))
        client = await stack.enter_async_context(httpx.AsyncClient(trust_env=False))

        async def probes_pass():
            answers = await asyncio.gather(*(client.get(url) for each in containers.values() for url in each.probes))
            return all(answer.is_success for answer in answers)

        await eventually(probes_pass, output)
        rapp = containers["jamwatch-rapp"]
        await see_an_incident_and_a_policy_change(
            Api(f"http://{rapp.address}:8090", rapp.env["JAMWATCH_RAPP_ADMIN_TOKEN"]),
            [Api(f"http://{shard.address}:8080", shard.env["JAMWATCH_XAPP_READ_TOKEN"]) for shard in shards],
            f"http://{hosts['service-ricplt-alarmmanager-http.ricplt:8080']}",
            output,
        )


async def test_the_compose_file_is_valid_and_runs(program, run, tmp_path):
    config = json.loads(run("docker-compose", "config", "--format", "json"))
    assert {port["host_ip"] for service in config["services"].values() for port in service.get("ports", ())} == {
        "127.0.0.1"
    }
    containers, hosts = loopback.from_compose(config, tmp_path, program("redis-server"))
    containers["sim"].env["JAMWATCH_SIM_SPEED"] = "10"
    containers["xapp"].env["JAMWATCH_XAPP_CLOCK"] = "header"
    with loopback.started(containers, hosts, tmp_path) as output:
        token_files = [tmp_path / "rapp" / "admin.token", tmp_path / "xapp" / "read.token"]
        await eventually(lambda: all(file.exists() for file in token_files), output)
        rapp_token, xapp_token = (file.read_text().strip() for file in token_files)
        await see_an_incident_and_a_policy_change(
            Api(f"http://{hosts['rapp']}:8090", rapp_token),
            [Api(f"http://{hosts['xapp']}:8080", xapp_token)],
            f"http://{hosts['sim']}:8083",
            output,
        )


async def test_compose_watches_a_feed(run, tmp_path):
    config = json.loads(run("docker-compose", "config", "--format", "json", "watch"))
    assert {port["host_ip"] for port in config["services"]["watch"]["ports"]} == {"127.0.0.1"}
    containers, hosts = loopback.from_compose(config, tmp_path, None)
    [watch] = containers.values()
    watch.command = [word.replace("0.0.0.0", watch.address) for word in watch.command]
    watch.env["JAMWATCH_XAPP_HOST"] = watch.address
    with loopback.started(containers, hosts, tmp_path) as output:
        await eventually(lambda: "Open the console" in output(), output)
        for second in range(45):
            report = udp_report(second, *ues(second, CLEAN_DB if second < 30 else JAMMED_DB))
            await UdpGnb(55555, target=watch.address).send(report)
        rapp = Api(f"http://{watch.address}:8090", (tmp_path / "watch/rapp/admin.token").read_text().strip())
        assert (await eventually(lambda: rapp.get("/incidents"), output))[0]["cell"] == "srsran-pci-4"


async def see_an_incident_and_a_policy_change(rapp, xapps, alarms_url, output):
    incident, *_ = await eventually(lambda: rapp.get("/incidents"), output)
    history_url = f"{alarms_url}/ric/v1/alarms/history"
    await eventually(lambda: incident["id"] in httpx.get(history_url, trust_env=False).text, output)
    await roll_out(rapp, xapps, {"z_threshold": 4.25}, output)
    for xapp in xapps:
        assert "state" not in (await xapp.get("/status"))["problems"]
