"""The methods paragraph. What the files cannot tell is left in square brackets."""

from collections.abc import Iterator
from statistics import fmean, median

from hvtag.documents import UNSCORED
from hvtag.findings.coding.validation import POOLED_VALUES
from hvtag.findings.corpus.cells import WHOLE_CORPUS
from hvtag.findings.corpus.corpus import Corpus
from hvtag.findings.model_facts import is_default_model, scores_on_test
from hvtag.findings.stored import Estimates
from hvtag.running.summary import counted
from hvtag.taxonomy import values_among

REFERENCES = {
    "Angelopoulos et al., 2023": "Angelopoulos, A. N., Bates, S., Fannjiang, C., Jordan, M. I., & "
    "Zrnic, T. (2023). Prediction-powered inference. Science, 382(6671), 669–674. "
    "https://doi.org/10.1126/science.adi6000",
    "Bell & McCaffrey, 2002": "Bell, R. M., & McCaffrey, D. F. (2002). Bias reduction in standard "
    "errors for linear regression with multi-stage samples. Survey Methodology, 28(2), 169–181.",
    "Egami et al., 2023": "Egami, N., Hinck, M., Stewart, B. M., & Wei, H. (2023). Using imperfect "
    "surrogates for downstream inference: Design-based supervised learning for social science "
    "applications of large language models. Advances in Neural Information Processing Systems, 36.",
    "Hayes & Krippendorff, 2007": "Hayes, A. F., & Krippendorff, K. (2007). Answering the call for "
    "a standard reliability measure for coding data. Communication Methods and Measures, 1(1), "
    "77–89. https://doi.org/10.1080/19312450709336664",
    "Holm, 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics, 6(2), 65–70.",
    "Schwartz et al., 2012": "Schwartz, S. H., Cieciuch, J., Vecchione, M., Davidov, E., Fischer, "
    "R., Beierlein, C., … Konty, M. (2012). Refining the theory of basic individual values. "
    "Journal of Personality and Social Psychology, 103(4), 663–688. "
    "https://doi.org/10.1037/a0029393",
}
# The run record's options that change which sentences are scored, or how.
SETTINGS = ("split", "match", "neighbours", "ignore", "mode")


def methods_paragraph(corpus: Corpus, estimates: Estimates | None, has_tests: bool) -> str:
    """The paragraph, and then the references that it cites, each after an empty line."""
    text = " ".join(
        [
            *_material(corpus),
            *_model(corpus),
            *_analysis(corpus, has_tests),
            *(_validation(estimates) if estimates else _no_validation()),
        ]
    )
    cited = [reference for key, reference in REFERENCES.items() if key in text]
    return "\n\n".join([text, *cited]) + "\n"


def _material(corpus: Corpus) -> Iterator[str]:
    totals = corpus.groups.drop("group").sum().row(0, named=True)
    records = corpus.records
    versions = " and ".join(sorted({each.versions["hvtag"] for each in records})) or "[version]"
    days = sorted({each.finished[:10] for each in records})
    when = f" on {days[0]}" if len(days) == 1 else f" from {days[0]} to {days[-1]}" if days else ""
    yield (
        f"We scored {counted(totals['sentences'], 'sentence')} in "
        f"{counted(totals['documents'], 'document')} for references to the values of Schwartz's "
        f"refined theory (Schwartz et al., 2012), using hvtag {versions}{when}."
    )
    if corpus.scope.where:
        yield f"These are the rows that met the condition {' and '.join(corpus.scope.where)}."
    if unscored := sum(totals[name] for name in UNSCORED):
        yield f"We left out {counted(unscored, 'document')} with no sentence to score."
    if copies := totals["duplicates"]:
        fate = "removed" if corpus.scope.drop_duplicates else "kept"
        yield f"We {fate} {counted(copies, 'exact duplicate')} of another text in the same group."
    if len({repr([each.options.get(name) for name in SETTINGS]) for each in records}) != 1:
        yield "[Say how sentences were split and chosen: there is no one run record to tell.]"
        return
    options, splitter = records[0].options, records[0].versions["sentencex"]
    if options["split"]:
        yield f"Texts were split into sentences with sentencex {splitter} and hvtag's own rules."
    else:
        yield "Each row of the corpus was scored as one sentence."
    if options["match"]:
        near = f", and {options['neighbours']} on each side," if options["neighbours"] else ""
        yield f"Only sentences that match the pattern {options['match']}{near} were scored."
    if options["ignore"]:
        yield f"Sentences that match {' or '.join(options['ignore'])} were left out."


def _model(corpus: Corpus) -> Iterator[str]:
    details = ""
    for record in corpus.records[:1]:
        details = (
            f" (licence {record.model['licence']}; {record.precision} on {record.device.upper()}, "
            f"{record.options['mode']} mode)"
        )
    yield f"The classifier was {corpus.model}{details}."
    if is_default := is_default_model(corpus):
        yield (
            "It learnt from model-made labels: a large language model labelled its training "
            "sentences, and no person checked them."
        )
    else:
        yield "[Describe its training data, and say whether people or a model labelled them.]"
    scores = scores_on_test(corpus)
    if scores and (values := values_among(scores.f1)):
        kind = "model-labelled test sentence" if is_default else "test sentence"
        mean = fmean(scores.f1[value] for value in values)
        yield (
            f"Its mean F1 over {counted(len(values), 'value')} is {mean:.2f} on "
            f"{counted(scores.sentences, kind)}."
        )
    yield "Scores describe what a text refers to, not what its author believes."


def _analysis(corpus: Corpus, has_tests: bool) -> Iterator[str]:
    measure = (
        "mean probability" if corpus.has_probabilities else "share of sentences tagged with it"
    )
    yield (
        f"We measured a value's prevalence as its {measure}, weighting {corpus.scope.weight}s "
        "equally and merging attained and constrained references."
    )
    yield (
        f"The 95% intervals use standard errors clustered by {corpus.scope.unit} "
        "(Bell & McCaffrey, 2002)."
    )
    if has_tests:
        yield "Tests of group differences were corrected for multiple comparisons (Holm, 1979)."


def _no_validation() -> Iterator[str]:
    yield "We did not validate the classifier on this corpus, so the intervals leave out its error."


def _validation(estimates: Estimates) -> Iterator[str]:
    design = [f"seed {estimates.seed}"]
    design += [f"stratified by {' and '.join(estimates.strata)}"] if estimates.strata else []
    design += ["oversampling rare values"] if estimates.oversample else []
    yield (
        f"To validate it, {counted(estimates.coders, 'coder')} coded a random sample of "
        f"{counted(estimates.coded, 'sentence')} ({', '.join(design)}) on a sheet that hid the "
        "classifier's scores."
    )
    agreement = estimates.tables["agreement"]
    known = {row["label"]: row["alpha"] for row in agreement if row["alpha"] is not None}
    if alphas := [known[value] for value in values_among(known)]:
        yield (
            f"On the {estimates.coded_twice:,} coded more than once, Krippendorff's alpha (Hayes & "
            f"Krippendorff, 2007) ranged from {min(alphas):z.2f} to {max(alphas):z.2f} over the "
            f"values (median {median(alphas):.2f}); where coders differed, we took their mean."
        )
    for row in estimates.tables["accuracy"]:
        is_overall = (row["group"], row["label"]) == (WHOLE_CORPUS, POOLED_VALUES)
        if is_overall and None not in (row["precision"], row["recall"]):
            yield (
                "Against these codes, pooled over the values and weighted to the corpus, precision "
                f"was {row['precision']:.2f} and recall {row['recall']:.2f}."
            )
    yield (
        "We corrected overall and group shares, and their differences, for classifier error by "
        "prediction-powered inference (Angelopoulos et al., 2023) with known inclusion "
        "probabilities (Egami et al., 2023). Trends and attainment are not corrected."
    )
