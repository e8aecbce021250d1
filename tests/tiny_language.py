"""Generators with random weights, and a spaCy pipeline of rules."""

import json

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    PreTrainedTokenizerFast,
)

from hvtag.taxonomy import VALUES
from hvtag_training.language_models.prompts import Prompt
from tiny import WORDS

CHAT_TEMPLATE = (
    "{% for m in messages %}<s>{{ m['role'] }}\n{{ m['content'] }}</s>\n{% endfor %}"
    "{% if add_generation_prompt %}<s>assistant\n{% endif %}"
)
IDS = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
SEQUENCE_MODELS = {
    "t5": {
        "d_model": 32,
        "d_ff": 64,
        "d_kv": 16,
        "num_heads": 2,
        "num_layers": 1,
        "decoder_start_token_id": 0,
    },
    "bart": {
        "d_model": 32,
        "encoder_layers": 1,
        "decoder_layers": 1,
        "encoder_ffn_dim": 64,
        "decoder_ffn_dim": 64,
    },
}


def write_tokenizer(folder, template=None, chat_template=None):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        special_tokens=["<pad>", "<s>", "</s>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(
        [m["content"] for m in Prompt(VALUES).chat(" ".join([*WORDS, "Yes No"]))], trainer
    )
    if template:
        tokenizer.post_processor = processors.TemplateProcessing(
            template, special_tokens=[("<s>", 1), ("</s>", 2)]
        )
    wrapped = PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, eos_token="</s>", chat_template=chat_template
    )
    wrapped.save_pretrained(folder)
    torch.manual_seed(0)
    return tokenizer.get_vocab_size()


def write_chat_model(folder, chat_template=CHAT_TEMPLATE, spread=0.2, architecture="llama"):
    size = {
        "hidden_size": 64,
        "intermediate_size": 64,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "num_key_value_heads": 2,
        "head_dim": 32,
        "tie_word_embeddings": False,
    }
    words = write_tokenizer(folder, chat_template=chat_template)
    config = AutoConfig.for_model(
        architecture, vocab_size=words, initializer_range=spread, **size, **IDS
    )
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return folder


def write_sequence_model(folder, architecture):
    words = write_tokenizer(folder, "<s> $A </s>" if architecture == "bart" else "$A </s>")
    config = AutoConfig.for_model(
        architecture, vocab_size=words, **SEQUENCE_MODELS[architecture], **IDS
    )
    AutoModelForSeq2SeqLM.from_config(config).save_pretrained(folder)
    return folder


def write_spacy(folder):
    import spacy

    pipeline = spacy.blank("en")
    pipeline.add_pipe("attribute_ruler").add([[{"LOWER": "bus"}]], {"POS": "NOUN"})
    pipeline.add_pipe("entity_ruler").add_patterns([{"label": "GPE", "pattern": "town"}])
    pipeline.to_disk(folder)
    return folder


def write_gguf(folder, path):
    """A Llama with a byte-level tokenizer, in llama.cpp's format."""
    import gguf
    from transformers import AutoTokenizer

    model, tokenizer = (
        AutoModelForCausalLM.from_pretrained(folder),
        AutoTokenizer.from_pretrained(folder),
    )
    config, writer = model.config, gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(tokenizer.convert_ids_to_tokens(range(config.vocab_size)))
    kinds = {True: gguf.TokenType.CONTROL, False: gguf.TokenType.NORMAL}
    writer.add_token_types(
        [kinds[n in tokenizer.added_tokens_decoder] for n in range(config.vocab_size)]
    )
    writer.add_token_merges(
        [
            " ".join(pair)
            for pair in json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]
        ]
    )
    writer.add_bos_token_id(config.bos_token_id)
    writer.add_eos_token_id(config.eos_token_id)
    writer.add_add_bos_token(False)
    writer.add_chat_template(tokenizer.chat_template)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, weight in model.float().state_dict().items():
        if "q_proj" in name or "k_proj" in name:
            # transformers rotates each head's two halves; llama.cpp rotates neighbours.
            weight = (
                weight.unflatten(0, (-1, 2, config.head_dim // 2)).transpose(1, 2).flatten(0, 2)
            )
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), weight.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
