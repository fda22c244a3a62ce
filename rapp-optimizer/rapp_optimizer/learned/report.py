"""A comparison as one page of HTML, with no script and nothing to fetch."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from rapp_optimizer.learned.result import METRICS, TITLES, ComparisonResult

_HEAT_MAP_METHODS = ("sem_tuned", "ml_by_validation", "dl_by_validation", "ml_by_test", "dl_by_test")
# Pale at 1, darkening to a red that dark text can still be read on, so that trouble stands out.
_PALEST, _DARKEST, _DARKEST_AT = (240, 247, 250), (232, 122, 92), 0.5


def html_report(result: ComparisonResult) -> str:
    pages = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["shade"] = _shade
    return pages.get_template("report.html").render(
        result=result,
        validations={"Single environment": result.single_environment, "Leave one log out": result.multi_environment},
        titles=TITLES,
        metrics=METRICS,
        heat_map_methods=_HEAT_MAP_METHODS,
    )


def _shade(score: float) -> str:
    depth = min((1 - score) / (1 - _DARKEST_AT), 1) ** 0.7
    return "#" + "".join(
        f"{round(pale + depth * (dark - pale)):02x}" for pale, dark in zip(_PALEST, _DARKEST, strict=True)
    )
