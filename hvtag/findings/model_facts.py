"""What is known of the model that annotated a corpus."""

from hvtag.bundle import open_bundle
from hvtag.findings.corpus.corpus import Corpus
from hvtag.running.record import Tested, tested

FEW_POSITIVES = 30


def is_default_model(corpus: Corpus) -> bool:
    """In this release or another. Its recipe on other data gives its name, but another test."""
    embedded = open_bundle()
    ours, theirs = tested(embedded), scores_on_test(corpus)
    is_tested_alike = not (ours and theirs) or ours.positives == theirs.positives
    return corpus.model.partition("@")[0] == embedded.manifest.name.lower() and is_tested_alike


def scores_on_test(corpus: Corpus) -> Tested | None:
    if recorded := next((each.tested for each in corpus.records if each.tested), None):
        return recorded
    embedded = open_bundle()
    return tested(embedded) if embedded.id.lower() == corpus.model else None


def thinly_tested(corpus: Corpus) -> list[str]:
    """The values that the model's test split had too few cases of."""
    scores = scores_on_test(corpus)
    known = scores.positives if scores else {}
    return [value for value in corpus.values if known.get(value, FEW_POSITIVES) < FEW_POSITIVES]
