"""An invented corpus, and encoders small enough to learn it in seconds."""

import random

import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

from helpers import write_jsonl

CUES = {"forest": "Universalism: nature", "law": "Conformity: rules", "faith": "Tradition"}
DIRECTIONS = {"saved": "attained", "lost": "constrained"}
FILLERS = ["the", "town", "bus", "was", "on", "time"]
ARCHITECTURES = {
    "bert": {},
    "roberta": {"pad_token_id": 0},
    "deberta": {
        "relative_attention": True,
        "pos_att_type": ["c2p", "p2c"],
        "position_biased_input": False,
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


def write_recipe(folder, architecture="bert", extra=""):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *CUES, *DIRECTIONS, *FILLERS]
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder / "encoder")
    size = {
        "hidden_size": 32,
        "intermediate_size": 64,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    config = AutoConfig.for_model(
        architecture, vocab_size=len(words), **size, **ARCHITECTURES[architecture]
    )
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(folder / "encoder")
    (folder / "recipe.toml").write_text(
        f'name = "tiny"\nencoder = "{folder / "encoder"}"\nmax_tokens = 32\nepochs = 8\n'
        f"learning_rate = 5e-3\nhead_learning_rate = 2e-2\n{extra}"
    )
    return folder / "recipe.toml"
