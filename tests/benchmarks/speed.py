"""Time hvtag and its two peers on the same distinct sentences. Run it on an idle machine."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import numpy as np
from huggingface_hub import hf_hub_download
from measuring import annotate, distinct_sentences, machine, write_rows
from tokenizers import Tokenizer

from hvtag.cpus import usable_cpus
from hvtag.runtime import onnxruntime
from hvtag.taxonomy import VALUES
from hvtag.windows import pad

STOCK = "Xenova/all-MiniLM-L6-v2"
STOCK_BATCH = 32
ROUNDS = 2
OTHER_BUNDLES_TAKE_ONE_IN = 5
PIPELINE_TAKES_ONE_IN = 20
PIPELINE_BATCHES = (1, 2, 4, 8, 16, 32)
TRIAL_SENTENCES = 128
DEBERTA_BASE: dict[str, Any] = {
    "hidden_size": 768,
    "intermediate_size": 3072,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "relative_attention": True,
    "pos_att_type": ["c2p", "p2c"],
    "position_biased_input": False,
}
DEBERTAS: dict[str, tuple[str, dict[str, Any]]] = {
    "1": ("deberta", {}),
    "3": (
        "deberta-v2",
        {"position_buckets": 256, "share_att_key": True, "norm_rel_ebd": "layer_norm"},
    ),
}


def rate(work: Callable[[list[str]], object], sentences: list[str]) -> float:
    started = time.perf_counter()
    work(sentences)
    return len(sentences) / (time.perf_counter() - started)


def whole_process_rate(sentences: list[str], *options: object) -> float:
    with tempfile.TemporaryDirectory() as folder:
        source = write_rows(Path(folder, "in.jsonl"), ({"text": text} for text in sentences))
        return len(sentences) / annotate(source, "--device", "cpu", *options).seconds


def stock_minilm() -> Callable[[list[str]], None]:
    """Only its tokenizer and model are timed, not loading, reading or writing."""
    tokenizer = Tokenizer.from_file(hf_hub_download(STOCK, "tokenizer.json"))
    tokenizer.no_padding()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = usable_cpus()
    graph = hf_hub_download(STOCK, "onnx/model_quantized.onnx")
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def run(sentences: list[str]) -> None:
        ids = sorted(
            (np.array(each.ids) for each in tokenizer.encode_batch_fast(sentences)), key=len
        )
        for start in range(0, len(ids), STOCK_BATCH):
            batch = pad(ids[start : start + STOCK_BATCH])
            session.run(None, {**batch, "token_type_ids": np.zeros_like(batch["input_ids"])})

    return run


def deberta(version: str = "1") -> tuple[Any, Any]:
    """DeBERTa-base with random weights, which time the same, and a tokenizer."""
    from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

    kind, own = DEBERTAS[version]
    config = AutoConfig.for_model(kind, id2label=dict(enumerate(VALUES)), **DEBERTA_BASE, **own)
    # DeBERTa v1 and RoBERTa both cut text with GPT-2's vocabulary.
    tokenizer = AutoTokenizer.from_pretrained("FacebookAI/roberta-base")
    return AutoModelForSequenceClassification.from_config(config).eval(), tokenizer


def deberta_pipeline(
    model: Any, tokenizer: Any, trial: list[str]
) -> tuple[Callable[[list[str]], object], int]:
    """At its best batch size."""
    from transformers import pipeline

    classify = pipeline("text-classification", model, tokenizer=tokenizer, device="cpu")

    def at(size: int) -> Callable[[list[str]], object]:
        return lambda sentences: classify(sentences, batch_size=size, top_k=None, truncation=True)

    at(1)(trial[:8])
    best = max(PIPELINE_BATCHES, key=lambda size: rate(at(size), trial))
    return at(best), best


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.option("--sentences", "count", default=20_000, show_default=True)
@click.option("--model", "models", metavar="BUNDLE", multiple=True, help="Time this one too.")
@click.option("--pipeline/--no-pipeline", default=True, help="The slow peer.")
def main(corpus: Path, count: int, models: tuple[str, ...], pipeline: bool) -> None:
    sentences = distinct_sentences(corpus, count)
    print(f"{count:,} sentences of {corpus.name}; {machine()}")
    stock = stock_minilm()
    ours = theirs = 0.0
    for _ in range(ROUNDS):
        ours = max(ours, whole_process_rate(sentences))
        theirs = max(theirs, rate(stock, sentences))
    print(f"hvtag annotate, whole process: {ours:.0f} sentences/s")
    print(
        f"stock int8 MiniLM-L6: {theirs:.0f} sentences/s; hvtag is {ours / theirs:.2f}x", flush=True
    )
    for model in models:
        other = whole_process_rate(sentences[::OTHER_BUNDLES_TAKE_ONE_IN], "--model", model)
        print(f"{model}: {other:.0f} sentences/s; hvtag is {ours / other:.2f}x", flush=True)
    if pipeline:
        classify, size = deberta_pipeline(*deberta(), sentences[:: count // TRIAL_SENTENCES])
        slow = rate(classify, sentences[::PIPELINE_TAKES_ONE_IN])
        print(f"DeBERTa-base, batch {size}: {slow:.1f} sentences/s; hvtag is {ours / slow:.1f}x")


if __name__ == "__main__":
    main()
