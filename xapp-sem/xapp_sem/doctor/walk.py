"""The hops, in the order in which a report travels."""

import ssl
from pathlib import Path

import httpx

from xapp_sem.doctor import platform, running
from xapp_sem.doctor.feeds import check_feeds
from xapp_sem.doctor.findings import Finding, variable
from xapp_sem.problems import Problems
from xapp_sem.ric.peer import Peer, PeerError
from xapp_sem.settings import XappSettings

PERIODS_WATCHED = 3


async def walk(settings: XappSettings, url: str | None = None, token_file: Path | None = None) -> list[Finding]:
    """`settings` are the xApp's own. `url` and `token_file` are for an xApp that runs elsewhere."""
    watch_s = PERIODS_WATCHED * settings.period_ms / 1000
    seen, findings = None, []
    try:
        seen = await _observe(settings, url, token_file, watch_s)
    except PeerError as error:
        remedy = "Start it with `jamwatch xapp` or `jamwatch watch`, or give its address with --url."
        if error.status == 401:
            remedy = f"Give its token with --token-file, or in {variable('read_token')}."
        findings += [Finding("xApp", "failed", str(error), remedy)]
    else:
        findings += [Finding("xApp", "ok", f"version {seen.status.version}, profile {seen.status.profile}")]
        findings += [*running.check_attachment(seen), *running.check_reports(seen, watch_s)]
        silent = {cell.cell for cell in seen.cells if cell.state == "silent" and not cell.retired}
        findings += [*check_feeds(seen.feeds, seen.earlier_feeds, silent), *running.check_detection(seen)]
        findings += running.check_own_parts(seen)
    # `jamwatch watch` sets its own profile, so only the running xApp can say that there is no RIC.
    if (seen.status.profile if seen else settings.profile) == "none":
        return findings
    async with httpx.AsyncClient(trust_env=False) as client:

        def part(name: str, address: str) -> Peer:
            return Peer(name, address, client, Problems())

        of_ric = await platform.check_nodes(part("e2mgr", settings.e2mgr_url), settings)
        of_ric += await platform.check_subscription_manager(part("submgr", settings.submgr_url), settings)
        if settings.profile == "osc":
            of_ric += await platform.check_answers(part("appmgr", settings.appmgr_url), "/ric/v1/xapps")
        if settings.a1_url:
            findings += await running.check_policies(part("a1", settings.a1_url), seen)
    return of_ric + findings


async def _observe(
    settings: XappSettings, url: str | None, token_file: Path | None, watch_s: float
) -> running.Observed:
    stored = settings.data_dir / "read.token"
    if token_file or (settings.read_token is None and stored.exists()):
        token = (token_file or stored).read_text()
    else:
        token = settings.read_token.get_secret_value() if settings.read_token else "none"
    trust = ssl.create_default_context(cafile=None if url else settings.tls_cert_file)
    if settings.tls and not url:
        # Its certificate names its Service, not loopback, so we trust that very certificate in place of a name.
        trust.check_hostname = False
        trust.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    address = url or settings.url(settings.https_port if settings.tls else settings.http_port)
    headers = {"Authorization": f"Bearer {token.strip()}"}
    async with httpx.AsyncClient(headers=headers, verify=trust, trust_env=False) as client:
        return await running.observe(Peer("the xApp", address.rstrip("/"), client, Problems()), watch_s)
