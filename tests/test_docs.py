"""The docs stay in step with the program."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hvtag
from helpers import ROOT, SAMPLES, read_csv
from hvtag.bundle import EMBEDDED
from hvtag.cli import annotate
from hvtag.taxonomy import VALUES
from hvtag_training.recipe import Section

PAGES = [ROOT / "README.md", EMBEDDED / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def test_the_readme_shows_true_output():
    (session,) = blocks(ROOT / "README.md", "console")
    command, shown = re.fullmatch(r"\$ (.*?[^\\])\n(.*)", session, re.DOTALL).groups()
    command = command.replace("hvtag", f"{sys.executable} -m hvtag", 1)
    assert subprocess.check_output(command, shell=True, cwd=ROOT, text=True) == shown


def test_the_python_examples_run(tmp_path, monkeypatch, capsys):
    shutil.copytree(SAMPLES, tmp_path / "samples")
    monkeypatch.chdir(tmp_path)
    for page in PAGES:
        for example in blocks(page, "python"):
            exec(example, {})
    assert "Harbour Post" in capsys.readouterr().out


def test_ci_runs_the_readmes_test_command():
    (command,) = (each for each in blocks(ROOT / "README.md", "sh") if "pytest" in each)
    assert command.strip() in (ROOT / ".ci/run").read_text()


def test_every_option_and_recipe_key_is_documented():
    manual = (ROOT / "docs/annotate.md").read_text()
    for option in annotate.params[1:]:
        assert any(f"`{flag}" in manual for flag in option.opts + option.secondary_opts), option
    for key in (
        key
        for kind in Section.__subclasses__()
        if kind.__module__ == Section.__module__
        for key in kind.__struct_fields__
    ):
        assert f"{key}`" in (ROOT / "docs/training.md").read_text()


def test_the_model_card_gives_the_manifests_scores():
    card, scores = (EMBEDDED / "README.md").read_text(), hvtag.info()["scores"]["test"]
    assert f"**{scores['mean_f1']['direct']:.3f}**" in card
    for value in VALUES:
        row = "| `{}` | {positives} | {precision:.2f} | {recall:.2f} | {f1:.2f} |"
        assert row.format(value, **scores["labels"][value]) in card


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / Path(path or page.name)
        headings = re.findall(r"^#+ (.*)", target.read_text(errors="replace"), re.MULTILINE)
        anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
        assert not anchor or anchor in anchors


def test_the_study_page_gives_the_committed_results():
    results = {row["system"]: row for row in read_csv(ROOT / "training/results/study/results.csv")}
    shown = re.findall(
        r"^\| `(\w+)` \| [\d.]+ \| ([\d.]+) \|", (ROOT / "docs/study.md").read_text(), re.MULTILINE
    )
    assert len(shown) > 15
    for system, mean_f1 in shown:
        assert mean_f1 == f"{float(results[system]['mean_f1']):.3f}"
