"""Time hvtag and its two peers on the same distinct sentences. Run it on an idle machine."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click
import numpy as np
from huggingface_hub import hf_hub_download
from measuring import annotate, distinct_sentences, machine, write_rows
from tokenizers import Tokenizer

from hvtag.cpus import usable_cpus
from hvtag.runtime import onnxruntime
from hvtag.windows import pad

STOCK = "Xenova/all-MiniLM-L6-v2"
STOCK_BATCH = 32
ROUNDS = 2
PIPELINE_BATCHES = (1, 2, 4, 8, 16, 32)
TRIAL_SENTENCES = 128


def rate(work: Callable[[list[str]], object], sentences: list[str]) -> float:
    started = time.perf_counter()
    work(sentences)
    return len(sentences) / (time.perf_counter() - started)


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


def deberta_pipeline(trial: list[str]) -> tuple[Callable[[list[str]], object], int]:
    """DeBERTa-base with random weights, which time the same, at its best batch size."""
    from transformers import (
        AutoTokenizer,
        DebertaConfig,
        DebertaForSequenceClassification,
        pipeline,
    )

    config = DebertaConfig.from_dict(
        {
            "relative_attention": True,
            "pos_att_type": ["c2p", "p2c"],
            "position_biased_input": False,
            "num_labels": 19,
        }
    )
    # DeBERTa and RoBERTa both cut text with GPT-2's vocabulary.
    tokenizer = AutoTokenizer.from_pretrained("FacebookAI/roberta-base")
    model = DebertaForSequenceClassification(config).eval()
    classify = pipeline("text-classification", model, tokenizer=tokenizer, device="cpu")

    def at(size: int) -> Callable[[list[str]], object]:
        return lambda sentences: classify(sentences, batch_size=size, top_k=None, truncation=True)

    at(1)(trial[:8])
    best = max(PIPELINE_BATCHES, key=lambda size: rate(at(size), trial))
    return at(best), best


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.option("--sentences", "count", default=20_000, show_default=True)
@click.option(
    "--pipeline/--no-pipeline", default=True, help="The slow peer, which takes most of the time."
)
def main(corpus: Path, count: int, pipeline: bool) -> None:
    sentences = distinct_sentences(corpus, count)
    print(f"{count:,} sentences of {corpus.name}; {machine()}")
    stock = stock_minilm()
    ours = theirs = 0.0
    with tempfile.TemporaryDirectory() as folder:
        source = write_rows(Path(folder, "in.jsonl"), ({"text": text} for text in sentences))
        for _ in range(ROUNDS):
            ours = max(ours, count / annotate(source, "--device", "cpu").seconds)
            theirs = max(theirs, rate(stock, sentences))
    print(f"hvtag annotate, whole process: {ours:.0f} sentences/s")
    print(
        f"stock int8 MiniLM-L6: {theirs:.0f} sentences/s; hvtag is {ours / theirs:.2f}x", flush=True
    )
    if pipeline:
        classify, size = deberta_pipeline(sentences[:: count // TRIAL_SENTENCES])
        slow = rate(classify, sentences)
        print(f"DeBERTa-base, batch {size}: {slow:.1f} sentences/s; hvtag is {ours / slow:.1f}x")


if __name__ == "__main__":
    main()
