"""`hvtag report`: its numbers, and its page in a real browser."""

import base64
import csv
import io
import json
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import polars as pl
import pytest
from playwright.sync_api import sync_playwright

import hvtag
from findings_helpers import invented, outlet_rows, outlets
from helpers import ROOT, SAMPLES, cli, read_csv, record_of
from hvtag.bundle import open_bundle
from hvtag.cli import main
from hvtag.columns import ATTAINMENT_NOTE
from hvtag.errors import UsageError
from hvtag.taxonomy import VALUES

HOSTILE = '=1+1</text></svg><img src="x" onerror="document.title=1"> $a$ &amp;'
FIGURES = [
    *("circle", "ranking", "largest_differences", "balances"),
    *("value_trends", "balance_trends", "attainment"),
]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """The tutorial's report, made by its own commands."""
    folder = tmp_path_factory.mktemp("tutorial")
    shutil.copytree(SAMPLES, folder / "samples")
    tutorial = (ROOT / "docs/tutorial.md").read_text()
    for command, shown in re.findall(r"\$ hvtag (.*)\n((?:[^$`].*\n)*)", tutorial):
        done = cli(*command.split(), cwd=folder)
        assert done.returncode == 0, done.stderr
        assert shown in done.stdout
    return folder


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def visit(browser, path):
    page, troubles = browser.new_page(), []
    page.on("request", lambda request: troubles.append(request.url))
    page.on("console", lambda message: troubles.append(message.text))
    page.goto(path.as_uri())
    assert troubles == [path.as_uri()]
    return page


def exported(folder, name):
    return pl.read_csv(folder / "figures" / f"{name}.csv")


def test_shares_are_mean_probabilities_with_documents_weighted_equally(made):
    documents = outlet_rows("document").filter(hv_status="ok")
    shares = exported(made, "shares")
    for (outlet,), own in documents.group_by("outlet"):
        row = shares.filter(group=outlet, label="tradition").row(0, named=True)
        scores = own["hv_tradition_p"]
        assert row["estimate"] == pytest.approx(scores.mean(), abs=1e-4)
        assert row["se"] == pytest.approx(scores.std() / len(own) ** 0.5, rel=0.01)
        balance = shares.filter(group=outlet, label="balance_growth_protection")["estimate"][0]
        poles = own["hv_ho_growth_p"] - own["hv_ho_self_protection_p"]
        assert balance == pytest.approx(poles.mean(), abs=1e-4)
        blocked = exported(made, "attainment").filter(
            group=outlet, label="security_societal", state="constrained"
        )
        assert blocked["estimate"][0] == pytest.approx(own["hv_security_societal_con"].mean(), 1e-4)


def test_trends_differences_and_repeats_find_what_the_sample_was_built_with(made):
    trend = exported(made, "trends").filter(group="Harbour Post", label="universalism_nature")
    own = outlet_rows("document").filter(pl.col("date") >= "2024", outlet="Harbour Post")
    assert trend["period"].to_list() == [f"{year}-01-01" for year in range(2019, 2025)]
    assert trend["estimate"][-1] == pytest.approx(own["hv_universalism_nature_p"].mean(), abs=1e-4)
    found = exported(made, "differences").filter(pl.col("p_adjusted") < 0.05)
    assert "power_resources" in found["label"]
    assert (found["p_adjusted"] > found["p"]).all()
    repeated = exported(made, "repeated_sentences").filter(group="Market Courier")
    assert repeated["text"][0] == "Subscribe to the Courier for more."


def test_marks_follow_the_models_test_positives(made):
    scores = open_bundle().manifest.scores["test"].labels
    thin = {value for value in VALUES if scores[value].positives < 30}
    assert set(exported(made, "shares").filter("few_test_positives")["label"]) == thin


def test_the_methods_come_from_the_run_record(made):
    methods = (made / "figures/methods.txt").read_text()
    for fact in (
        open_bundle().id,
        f"hvtag {hvtag.__version__}",
        "model-made labels",
        "254 documents",
    ):
        assert fact in methods
    assert "Schwartz, S. H." in methods and "Holm, S." in methods
    assert "[" not in methods and "Angelopoulos" not in methods


def test_the_embedded_models_recipe_on_other_data_is_not_called_model_labelled(tmp_path):
    hvtag.annotate(SAMPLES / "news.jsonl", path := tmp_path / "a.jsonl")
    record = record_of(path)
    record["tested"]["positives"]["face"] += 1
    (tmp_path / "a.jsonl.run.json").write_text(json.dumps(record))
    assert "[Describe its training" in hvtag.report(path, tmp_path / "a.html").methods


def test_the_page_in_a_browser(made, browser):
    page = visit(browser, made / "report.html")
    text = page.inner_text("body")
    assert "These intervals leave out classifier error" in text
    assert "Not scored, and in no share: 2 documents" in text
    assert ATTAINMENT_NOTE in page.inner_text("#attainment")
    assert page.locator("blockquote").count() > 30
    assert [each.get_attribute("id") for each in page.locator("figure").all()] == FIGURES
    for name in FIGURES:
        overflowing = page.locator(f"#{name} svg").evaluate("""svg => {
            const frame = svg.getBoundingClientRect();
            return [...svg.querySelectorAll("text")].filter(text => {
                const box = text.getBoundingClientRect();
                return box.left < frame.left || box.right > frame.right
                    || box.top < frame.top || box.bottom > frame.bottom;
            }).map(text => text.textContent.trim()).filter(Boolean);
        }""")
        assert overflowing == [], name
    with page.expect_download() as download:
        page.click("#ranking a:text('CSV')")
    assert len(read_csv(download.value.path())) == 4 * len(VALUES)
    with page.expect_download() as download:
        page.click("#circle a:text('SVG')")
    assert download.value.path().read_text() == (made / "figures/circle.svg").read_text()
    page.set_viewport_size({"width": 380, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 380


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile")
    sentence = HOSTILE + "<script>fetch('y')</script>"
    names = [HOSTILE, "_under\x1bscore 日本"] * 12
    columns = {"who": names, "text": sentence, "hv_face_p": 0.9, "hv_file": HOSTILE}
    path = invented(folder / "a.parquet", 24, **columns)
    hvtag.report(path, folder / "a.html", by="who", title=HOSTILE, export=folder / "figures")
    return folder, sentence


def test_corpus_text_stays_text_in_the_page(hostile, browser):
    folder, sentence = hostile
    page = visit(browser, folder / "a.html")
    assert page.title() == HOSTILE
    assert page.locator("img, script").count() == 0
    assert page.inner_text("blockquote bdi") == sentence
    assert "_under score 日本 †" in page.text_content("#ranking svg")


def test_corpus_text_stays_text_in_the_downloads(hostile):
    folder, _ = hostile
    links = re.findall(r'"data:([^;"]+);base64,([^"]+)"', (folder / "a.html").read_text())
    assert {kind for kind, _ in links} == {"text/csv", "image/svg+xml"}
    for kind, content in links:
        text = base64.b64decode(content).decode()
        if kind == "text/csv":
            assert not any(c.startswith("=") for row in csv.reader(io.StringIO(text)) for c in row)
        else:
            assert not [each for each in ElementTree.fromstring(text).iter() if "img" in each.tag]
    assert exported(folder, "groups")["group"][0] == "'" + HOSTILE


def test_sentence_weights_and_no_quotes(tmp_path):
    done = hvtag.report(outlets("document"), tmp_path / "a.html", weight="sentence", quotes=False)
    share = done.tables["shares"].filter(label="tradition")["estimate"].item()
    assert share == pytest.approx(outlet_rows()["hv_tradition_p"].mean(), abs=1e-4)
    assert "Subscribe" not in done.output.read_text()
    assert not {"telling_sentences", "repeated_sentences"} & done.tables.keys()
    assert "weighting sentences equally" in done.methods


def test_a_cluster_widens_intervals_and_another_model_gets_no_borrowed_facts(tmp_path):
    speakers = [n // 10 for n in range(60)]
    scores = [0.1 * speaker for speaker in speakers]
    path = invented(tmp_path / "a.csv", 60, speaker=speakers, hv_wonder_p=scores)
    alone, clustered = (
        hvtag.report(path, tmp_path / "a.html", cluster=c) for c in (None, "speaker")
    )
    errors = [
        each.tables["shares"].filter(label="wonder")["se"].item() for each in (alone, clustered)
    ]
    assert (
        errors[1] == pytest.approx(pl.Series(range(6)).std() * 0.1 / 6**0.5)
        and errors[1] > 3 * errors[0]
    )
    assert (
        "clustered by speaker" in clustered.methods
        and "[Describe its training" in clustered.methods
    )
    assert "model-made" not in clustered.output.read_text()


@pytest.mark.parametrize(("columns", "figures"), [("values", 2), ("presence", 1), ("hv_ho_*_p", 2)])
def test_whatever_columns_were_chosen(tmp_path, columns, figures):
    hvtag.annotate(SAMPLES / "news.jsonl", tmp_path / "a.jsonl", columns=columns, keep="outlet")
    page = hvtag.report(tmp_path / "a.jsonl", tmp_path / "a.html", by="outlet").output.read_text()
    assert page.count("<figure") == figures
    assert ("the input has no probabilities" in page) == (not columns.endswith("_p"))


def test_equal_runs_give_equal_pages(tmp_path):
    path = invented(tmp_path / "a.csv", 1, day="2024-03-04")
    pages = [hvtag.report(path, tmp_path / n, date="day").output for n in ("a.html", "b.html")]
    assert pages[0].read_bytes() == pages[1].read_bytes()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"output": "a.csv"}, "must end in .html"),
        ({"period": "month"}, "needs --date"),
        ({"period": "month", "date": "year"}, "give only the year"),
        ({"colour": "red"}, "unknown field `colour`"),
    ],
)
def test_wrong_usage(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match=message):
        hvtag.report(invented(tmp_path / "a.csv", 2, year=[2020, 2021]), **options)


def test_an_export_replaces_only_its_own_untouched_files(tmp_path):
    def export():
        hvtag.report(invented(tmp_path / "a.csv", 1), tmp_path / "a.html", export=tmp_path)

    export()
    export()
    (tmp_path / "methods.txt").write_text("My own words.")
    with pytest.raises(UsageError, match=r"methods\.txt"):
        export()
    assert (tmp_path / "methods.txt").read_text() == "My own words."


def test_an_input_that_was_not_annotated(tmp_path):
    done = cli("report", SAMPLES / "outlets.csv", cwd=tmp_path)
    assert done.returncode == 2 and "hvtag annotate" in done.stderr


def test_listing_the_commands_loads_nothing_heavy():
    code = "import sys, hvtag.findings.cli; print({'polars', 'numpy', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("command", "page"),
    [("report", "report"), ("sample", "validation"), ("estimate", "validation")],
)
def test_every_option_is_documented(command, page):
    manual = (ROOT / f"docs/{page}.md").read_text()
    for option in main.get_command(None, command).params[1:]:
        assert any(f"`{flag}" in manual for flag in option.opts + option.secondary_opts), option
