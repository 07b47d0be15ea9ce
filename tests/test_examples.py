"""Every example in the README, the docs and the notebooks runs."""

import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def script_of(page):
    """Join a page's Python blocks and its `ocwprune` commands into one script, in order."""
    parts = []
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            parts.append(code)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if line.startswith("ocwprune "):
                parts.append(f"__import__('subprocess').run({line!r}, shell=True, check=True)")
    return "\n".join(parts)


PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if script_of(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_on_a_page_run(page, tmp_path):
    (tmp_path / "page.py").write_text(script_of(page), encoding="utf-8")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "MPLBACKEND": "Agg"}
    done = subprocess.run(
        [sys.executable, "page.py"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.name)
def test_a_notebook_runs_and_was_committed_with_outputs(path, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    notebook = nbformat.read(path, as_version=4)
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
    NotebookClient(notebook, timeout=1800).execute(cwd=str(tmp_path))
