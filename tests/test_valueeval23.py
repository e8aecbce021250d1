"""Hitachi's systems and the contest entry, on invented arguments with tiny models."""

import numpy as np
import pytest
import torch

import hvtag
from helpers import cli, read_csv
from hvtag.windows import WindowTokenizer
from hvtag_training.learning.answering import pretrained_answerer
from hvtag_training.study.plan import load_plan
from hvtag_training.study.studying import EXPERIMENTS
from tiny import write_encoder, write_valueeval23
from tiny_language import write_chat_model, write_sequence_model


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("valueeval23")
    write_valueeval23(folder / "data")
    (folder / "shared.toml").write_text(f"""
        [model]
        name = "tiny"
        encoder = "{write_encoder(folder / "encoder", "bert")}"
        template = "{{Stance}} {{Conclusion}} on {{Premise}}"
        dropout = false
        epochs = 12
        learning_rate = 5e-3
        head_learning_rate = 2e-2
    """)
    return folder


@pytest.mark.parametrize(
    "name",
    ["hierarchy", "complete", "small", "hitachi", "hitachi-small", "contest"],
)
def test_the_built_in_studies_are_valid(name):
    plan = load_plan(name)
    assert EXPERIMENTS[plan.experiments].recipes(plan).keys() >= plan.variants.keys()


def test_every_formulation(folder):
    chat = write_chat_model(folder / "chat", spread=0.02)
    t5 = write_sequence_model(folder / "t5", "t5")
    asked = 'method = "answer", question = "{value}?"'
    (folder / "valuenet.csv").write_text(
        'uid,scenario,label\n1,[SECURITY] the law,1\n2,"[SELF-DIRECTION] the bus",-1\n'
    )
    (folder / "study.toml").write_text(
        'experiments = "formulations"\n'
        + (folder / "shared.toml").read_text()
        + f"""
        [variants]
        adjusted_loss = {{ positive_weight_power = 1 }}
        description = {{ question = "{{value}}", negatives = 0.8, epochs = 20 }}
        t5 = {{ {asked}, encoder = "{t5}", epochs = 2, sample.validation = 30 }}
        decoder = {{ {asked}, encoder = "{chat}", heads = ["face"], batch_size = 8 }}
        [variants.chain_of_thought]
        method = "reason"
        encoder = "{chat}"
        template = "I {{Agreement}} with {{Conclusion}}"
        question = "{{value}}?"
        sample = {{ validation = 2, test = 3 }}
        llm.max_new_tokens = 3
        """
    )
    arguments = {
        "data": folder / "data",
        "output": folder / "out",
        "valuenet": folder / "valuenet.csv",
    }
    tables = hvtag.study(folder / "study.toml", **arguments, bundles=False, quiet=True)
    rows = tables["results"].rows_by_key("system", named=True, unique=True)
    for system in ("classification", "adjusted_loss", "valuenet", "decoder", "mixture"):
        assert min(rows[system]["official_f1"], rows[system]["test-other_official_f1"]) > 0.9, (
            system
        )
    assert rows["all_ones"]["recall"] == 1
    assert (rows["chain_of_thought"]["test_sentences"], rows["chain_of_thought"]["unparsable"]) == (
        3,
        1,
    )
    assert "t5" in tables["gain_by_frequency"]["system"]

    hvtag.export(folder / "out/systems/description", folder / "bundle")
    done = cli(
        "annotate",
        folder / "data/arguments-test.tsv",
        "--model",
        folder / "bundle",
        "--no-language-check",
        "-o",
        folder / "tagged.tsv",
    )
    assert done.returncode == 0, done.stderr
    assert "hv_universalism_objectivity" in read_csv(folder / "tagged.tsv", delimiter="\t")[0]
    scores = hvtag.evaluate(folder / "tagged.tsv", folder / "data/labels-test.tsv")
    assert scores["official_f1"] == pytest.approx(rows["description"]["official_f1"], abs=0.02)


def test_the_contest_writes_the_run_file_that_it_scored(folder):
    (folder / "contest.toml").write_text(
        'experiments = "contest"\n'
        + (folder / "shared.toml").read_text()
        + "[variants]\nfine = { fine_labels = true, epochs = 4 }"
    )
    tables = hvtag.study(
        folder / "contest.toml", data=folder / "data", output=folder / "contest", quiet=True
    )
    entry = tables["entry"].row(0, named=True)
    assert entry["official_f1_low"] <= entry["official_f1"] <= entry["official_f1_high"]
    run = folder / "contest/results/test.tsv"
    assert (
        hvtag.evaluate(run, folder / "data/labels-test.tsv")["official_f1"] == entry["official_f1"]
    )
    again = hvtag.predict(
        folder / "data/arguments-test.tsv",
        folder / "again.tsv",
        model=folder / "contest/bundles/entry",
    )
    assert hvtag.evaluate(again, run)["official_f1"] > 0.97


@pytest.mark.parametrize("architecture", ["t5", "bart", "llama"])
def test_an_answerers_logit_is_the_log_odds_of_generating_yes(architecture, tmp_path):
    write_chat_model(tmp_path) if architecture == "llama" else write_sequence_model(
        tmp_path, architecture
    )
    network, tokenizer = pretrained_answerer(str(tmp_path))
    network.cpu()
    texts = ["the law", "the bus was on time"]
    logits = network.logits(WindowTokenizer(tokenizer, 32)(texts))

    def log_probability(text, answer):
        asked = tokenizer.encode(text).ids
        if architecture == "llama":
            return network.encoder(torch.tensor([asked])).logits[
                0, -1, tokenizer.encode(f" {answer}").ids[0]
            ]
        labels, place = tokenizer.encode(answer).ids, int(architecture == "bart")
        return network.encoder(torch.tensor([asked]), labels=torch.tensor([labels])).logits[
            0, place, labels[place]
        ]

    due = [(log_probability(text, "Yes") - log_probability(text, "No")).item() for text in texts]
    np.testing.assert_allclose(logits[:, 0], due, atol=1e-4)
