"""An invented corpus, and encoders small enough to learn it in seconds."""

import random

import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

from helpers import write_jsonl
from hvtag.labels.names import published_name
from hvtag.taxonomy import VALUES

CUES = {"forest": "Universalism: nature", "law": "Conformity: rules", "faith": "Tradition"}
DIRECTIONS = {"saved": "attained", "lost": "constrained"}
FILLERS = ["the", "town", "bus", "was", "on", "time"]
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *CUES, *DIRECTIONS, *FILLERS, *VALUES]
ARCHITECTURES = {
    "bert": {},
    "roberta": {"pad_token_id": 0},
    "deberta": {
        "relative_attention": True,
        "pos_att_type": ["c2p", "p2c"],
        "position_biased_input": False,
        "max_relative_positions": 12,
    },
    # As in deberta-v3-base, with so few buckets that distant tokens share them.
    "deberta-v2": {
        "relative_attention": True,
        "pos_att_type": ["p2c", "c2p"],
        "position_biased_input": False,
        "position_buckets": 8,
        "share_att_key": True,
        "norm_rel_ebd": "layer_norm",
    },
}


def write_corpus(folder):
    choose = random.Random(0)

    def row():
        words, labels = choose.choices(FILLERS, k=choose.randrange(1, 9)), {}
        if choose.random() < 0.7:
            cue, verb = choose.choice(list(CUES)), choose.choice(list(DIRECTIONS))
            words, labels = [*words, cue, verb], {DIRECTIONS[verb]: [CUES[cue]]}
        return {"text": " ".join(choose.sample(words, len(words))), **labels}

    for split, size in {"train": 600, "validation": 200, "test": 100}.items():
        write_jsonl(folder / f"{split}.jsonl", [row() for _ in range(size)])
    return folder


def write_valueeval24(folder):
    """Each value has one cue word, and most sentences have one or two values."""
    choose = random.Random(0)
    pairs = [f"{published_name(v)} {side}" for v in VALUES for side in ("attained", "constrained")]
    for split, size in {"training": 700, "validation": 300, "test": 200}.items():
        sentences, labels = (
            ["Text-ID\tSentence-ID\tText"],
            ["\t".join(["Text-ID", "Sentence-ID", *pairs])],
        )
        for number in range(size):
            values = choose.sample(VALUES, choose.choice([0, 1, 1, 2]))
            words = [*choose.choices(FILLERS, k=choose.randrange(1, 5)), *values]
            key = f"EN_{number // 12:03}\t{number % 12 + 1}"
            sentences.append(f"{key}\t{' '.join(choose.sample(words, len(words)))}")
            cells = (
                choose.choice(["1\t0", "0\t1", "0.5\t0.5"]) if v in values else "0\t0"
                for v in VALUES
            )
            labels.append("\t".join([key, *cells]))
        (folder / f"{split}-english").mkdir(parents=True)
        for name, lines in {"sentences": sentences, "labels": labels}.items():
            (folder / f"{split}-english/{name}.tsv").write_text("\n".join(lines) + "\n")
    return folder


def write_tokenizer(folder):
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)


def config_of(architecture, **settings):
    torch.manual_seed(0)
    size = {
        "hidden_size": 32,
        "intermediate_size": 64,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    settings = {**size, **ARCHITECTURES.get(architecture, {}), **settings}
    return AutoConfig.for_model(architecture, vocab_size=len(WORDS), **settings)


def write_encoder(folder, architecture, **settings):
    write_tokenizer(folder)
    AutoModel.from_config(config_of(architecture, **settings)).save_pretrained(folder)
    return folder


def write_recipe(folder, architecture="bert", extra="", **settings):
    encoder = write_encoder(folder / "encoder", architecture, **settings)
    (folder / "recipe.toml").write_text(
        f'name = "tiny"\nencoder = "{encoder}"\n'
        f"max_tokens = 32\nepochs = 8\nlearning_rate = 5e-3\nhead_learning_rate = 2e-2\n{extra}"
    )
    return folder / "recipe.toml"


def write_valueeval23(folder):
    """An argument's values are cue words in its premise. The stance decides objectivity."""
    choose = random.Random(0)
    folder.mkdir()
    for split, size in {"training": 150, "validation": 40, "test": 40, "test-other": 10}.items():
        files = {
            "arguments": [["Argument ID", "Conclusion", "Stance", "Premise"]],
            "labels": [["Argument ID", "Face", "Tradition", "Universalism: objectivity"]],
            "level1-labels": [["Argument ID", "Be polite"]],
        }
        for number in range(size):
            face, tradition, against = (int(choose.random() < rate) for rate in (0.3, 0.5, 0.4))
            premise = " ".join(
                [*choose.sample(FILLERS, 2), *["face"] * face, *["tradition"] * tradition]
            )
            rows = (
                [choose.choice(FILLERS), "lost" if against else "saved", premise],
                [face, tradition, against],
                [face],
            )
            for lines, cells in zip(files.values(), rows, strict=True):
                lines.append([f"A{number}", *map(str, cells)])
        for kind, lines in files.items():
            (folder / f"{kind}-{split}.tsv").write_text(
                "".join("\t".join(row) + "\n" for row in lines)
            )
    return folder
