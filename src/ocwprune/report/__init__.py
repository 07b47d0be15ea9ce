"""A result as HTML: a page of its own, or a few lines in a notebook."""

import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from ocwprune.report import figures, findings, methods, tables
from ocwprune.results import description
from ocwprune.results.atomic import replacing
from ocwprune.results.selection import Selection
from ocwprune.results.tables import CONDITIONAL


def write_report(result: Selection, path: str | Path) -> Path:
    """Write one page that needs no other file, no script and no network."""
    with replacing(path) as scratch:
        page = _render(
            "report.html",
            result,
            findings=findings.findings(result),
            scores=tables.skill(result),
            coverage=methods.coverage(result),
            warnings=description.convergence_warnings(result.network),
            doubts=findings.doubts(result),
            figures=figures.figures(result),
            dropped=tables.dropped(result),
            history=tables.history(result),
            convergence=tables.convergence(result),
            methods=methods.paragraph(result),
            provenance=methods.provenance(result),
        )
        scratch.write_text(page, encoding="utf-8", errors="xmlcharrefreplace")
    return Path(path)


def notebook_html(result: Selection) -> str:
    """Return the answer and its table, in the colours of whatever page shows them."""
    return _render("notebook.html", result)


def _render(template: str, result: Selection, **parts: object) -> str:
    return (
        _templates()
        .get_template(template)
        .render(
            target=result.target,
            answer=description.answer(result.network),
            failing=description.skill_warning(result.network, result.held_out),
            skill=description.skill_sentence(result.held_out),
            scored="" if isinstance(result.held_out, str) else result.held_out.attrs["note"],
            evidence=tables.evidence(result),
            conditional=CONDITIONAL,
            level=methods.level(result),
            left_out=tables.left_out(result),
            notes=result.notes,
            **parts,
        )
    )


def _unbroken_lags(text: str) -> Markup:
    """A browser would end a line after the hyphen of "[t-1]"."""
    return Markup(re.sub(r"\[t-\d+\]", r'<span class="lag">\g<0></span>', str(escape(text))))


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("ocwprune.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["unbroken_lags"] = _unbroken_lags
    return templates
