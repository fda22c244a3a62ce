"""An event's drawings, and its evidence pack, which has the same ones."""

import hashlib
import json
import time
from base64 import b64encode
from importlib.metadata import version
from typing import Any
from zoneinfo import ZoneInfo

from markupsafe import Markup

from jamwatch.location import feature_collection
from rapp_optimizer.console import plan, switching
from rapp_optimizer.console.pages import policy_for, style_of, templates
from rapp_optimizer.events.catalogue import Findings
from rapp_optimizer.events.extract import Extract
from rapp_optimizer.events.models import Drawings
from rapp_optimizer.reporting.tables import moment

_PACK_STYLE = style_of("theme", "text", "cards", "tables", "events", "phone")
_CSV_LINES_SHOWN = 6


def drawings_of(findings: Findings, zone: ZoneInfo) -> Drawings:
    macros: Any = templates.get_template("drawings.html").module
    cells, estimate = findings.event.cells, findings.location.estimate
    return Drawings(
        plan=estimate and macros.plan(plan.Plan(estimate, cells, findings.quiet), plan.SIZE),
        timeline=macros.switching(switching.Switching(cells, zone), switching.WIDTH, zone.key),
    )


def evidence_pack(findings: Findings, extract: Extract, zone: ZoneInfo) -> str:
    """One file, with no script. Its attachments are links that hold their own data."""
    geojson = json.dumps(feature_collection(findings.location)).encode()
    return templates.get_template("pack.html").render(
        event=findings.event,
        drawings={name: html and Markup(html) for name, html in drawings_of(findings, zone)},
        extract=extract,
        csv_base64=b64encode(extract.csv).decode(),
        csv_sha256=hashlib.sha256(extract.csv).hexdigest(),
        csv_start=b"\n".join(extract.csv.split(b"\n", _CSV_LINES_SHOWN)[:_CSV_LINES_SHOWN]).decode(),
        geojson_base64=b64encode(geojson).decode(),
        at=lambda time_s: moment(time_s, zone),
        zone=zone.key,
        made_s=time.time(),
        version=version("jamwatch"),
        style=Markup(_PACK_STYLE),
        policy=policy_for(_PACK_STYLE),
    )
