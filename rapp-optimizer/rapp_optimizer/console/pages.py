"""The console's page and the report, and the content security policy that pages keep to."""

import hashlib
import math
from base64 import b64encode
from datetime import datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from zoneinfo import ZoneInfo

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from rapp_optimizer.events.wording import duration
from rapp_optimizer.learned.installed import installed_kinds
from rapp_optimizer.learned.result import TITLES
from rapp_optimizer.reporting.period import Period
from rapp_optimizer.reporting.tables import Value, moment, tables_of

STATIC = Path(__file__).parent / "static"
MAX_ROWS_SHOWN = 1000

_STATIC_FILES = sorted(path for path in STATIC.rglob("*") if path.is_file())
# The address changes with the content, so browsers keep the files, and never mix two releases.
STATIC_ADDRESS = f"static-{hashlib.sha256(b''.join(map(Path.read_bytes, _STATIC_FILES))).hexdigest()[:12]}"


def style_of(*sheets: str) -> str:
    return "".join((STATIC / "styles" / f"{name}.css").read_text() for name in sheets)


def _allowing(style: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(style.encode()).digest()).decode()}'"


def policy_for(style: str) -> str:
    """For a page that stands alone: it may load nothing, and has only this style."""
    return f"default-src 'none'; base-uri 'none'; form-action 'none'; style-src {_allowing(style)}"


_REPORT_STYLE = style_of("theme", "text", "cards", "tables", "phone")
_REPORT_POLICY = policy_for(_REPORT_STYLE)
# Plotly adds its rules to an empty style element.
CONTENT_SECURITY_POLICY = (
    f"{_REPORT_POLICY} {_allowing('')} 'self'; script-src 'self'; connect-src 'self'; img-src 'self'; "
    "frame-ancestors 'none'"
)


def _date_and_time(value: datetime) -> str:
    """In the hour that comes twice as summer time ends, the offset says which is meant."""
    is_repeated = value.replace(fold=0).utcoffset() != value.replace(fold=1).utcoffset()
    return f"{value:%Y-%m-%d %H:%M:%S}" + (f" {value.isoformat()[-6:]}" if is_repeated else "")


def _shown(value: Value, column: str = "") -> str:
    if value is None:
        return "\N{EN DASH}"
    if isinstance(value, datetime):
        return _date_and_time(value)
    if isinstance(value, str):
        return value
    return duration(value) if column.endswith("_s") else f"{value:,}" if isinstance(value, int) else f"{value:.3f}"


templates = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True)
templates.filters["shown"] = _shown


@cache
def console_page() -> str:
    def files(suffix: str) -> list[str]:
        return [path.relative_to(STATIC).as_posix() for path in _STATIC_FILES if path.suffix == suffix]

    return templates.get_template("console.html").render(
        static=STATIC_ADDRESS,
        styles=files(".css"),
        modules=files(".js"),
        plotly_version=version("plotly"),
        methods={"titles": TITLES, "kinds": installed_kinds()},
    )


def report_page(period: Period, zone: ZoneInfo) -> str:
    """One file, with no script, that can be mailed or printed."""
    report = period.figures
    return templates.get_template("report.html").render(
        start=moment(report.start_s, zone),
        end=moment(math.ceil(report.end_s), zone),
        zone=zone.key,
        total=report.total,
        tables=tables_of(period, zone, MAX_ROWS_SHOWN),
        max_rows=MAX_ROWS_SHOWN,
        style=Markup(_REPORT_STYLE),
        policy=_REPORT_POLICY,
    )
