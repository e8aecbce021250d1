import os
import shutil

import pytest
from hypothesis import settings

import hvtag
from helpers import cli, read_jsonl, write_jsonl
from hvtag.bundle import EMBEDDED

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["OMP_NUM_THREADS"] = "1"  # the test files run side by side

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    """The longest file starts first, so that the others fit beside it."""
    items.sort(key=lambda item: item.path.name != "test_study.py")


@pytest.fixture
def tag(tmp_path):
    """Tag rows, or the bytes of a file, and return the output's rows."""

    def tag(content, name="in.jsonl", **options):
        path = tmp_path / name
        if isinstance(content, list):
            write_jsonl(path, content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        tag.summary = hvtag.annotate(path, tmp_path / "out.jsonl", **options)
        return read_jsonl(tmp_path / "out.jsonl")

    return tag


@pytest.fixture
def bundle_copy(tmp_path):
    return shutil.copytree(EMBEDDED, tmp_path / "bundle")


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    from tiny import write_corpus

    return write_corpus(tmp_path_factory.mktemp("corpus"))


@pytest.fixture(scope="session")
def trained(tmp_path_factory, corpus):
    """A tiny BERT's run folder, made by the real command. Its recipe lies beside it."""
    from tiny import write_recipe

    folder = tmp_path_factory.mktemp("trained")
    done = cli("train", write_recipe(folder), "--data", corpus, "-o", folder / "run", "-q")
    assert (done.returncode, done.stderr) == (0, "")
    return folder / "run"
