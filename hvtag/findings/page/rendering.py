"""Fill the page's template. Jinja escapes everything but the figures, which Matplotlib escaped."""

import base64
from typing import Any

import jinja2

from hvtag.columns import ATTAINMENT_NOTE
from hvtag.findings import comparisons
from hvtag.findings.coding.correction import FEWEST_CODED
from hvtag.findings.coding.validation import POOLED_VALUES
from hvtag.findings.corpus import loading
from hvtag.findings.corpus.cells import WHOLE_CORPUS
from hvtag.findings.exporting import as_csv
from hvtag.findings.labels import BALANCES, title
from hvtag.findings.model_facts import FEW_POSITIVES
from hvtag.findings.page import periods
from hvtag.findings.page.dots import SIGNIFICANCE
from hvtag.findings.page.panels import FEWEST_SHADED
from hvtag.findings.results import number, p_value, points, span
from hvtag.running.summary import counted
from hvtag.taxonomy import VALUE_MEANINGS
from hvtag.version import __version__

MOST_GROUPS_LISTED = 40


def render(**facts: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hvtag.findings.page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "commas": "{:,}".format,
        "counted": counted,
        "csv_link": lambda table: _data_link("text/csv", as_csv(table)),
        "svg_link": lambda svg: _data_link("image/svg+xml", svg.encode()),
        "label": title,
        "number": number,
        "p_value": p_value,
        "points": points,
    }
    environment.globals |= {
        "span": span,
        "version": __version__,
        "POOLED_VALUES": POOLED_VALUES,
        "ATTAINMENT_NOTE": ATTAINMENT_NOTE,
        "BALANCES": BALANCES,
        "MEANINGS": VALUE_MEANINGS,
        "SIGNIFICANCE": SIGNIFICANCE,
        "WHOLE_CORPUS": WHOLE_CORPUS,
        "limits": {
            "documents": loading.FEW_DOCUMENTS,
            "clusters": loading.FEW_CLUSTERS,
            "positives": FEW_POSITIVES,
            "coded": FEWEST_CODED,
            "in_period": periods.FEW_DOCUMENTS,
            "shaded": FEWEST_SHADED,
            "compared_documents": comparisons.FEWEST_COMPARED_DOCUMENTS,
            "listed": MOST_GROUPS_LISTED,
        },
    }
    return environment.get_template("page.html").render(facts)


def _data_link(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
