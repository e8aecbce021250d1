"""A language model on this machine."""

import copy
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import torch
from jinja2 import TemplateError
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    BitsAndBytesConfig,
    Cache,
    GenerationConfig,
)

from hvtag.errors import ModelError
from hvtag_training.extras import needs_extra
from hvtag_training.language_models.prompts import Chat
from hvtag_training.learning.pretrained import DEVICE, loading

CHATS_AT_ONCE = {"cpu": 16, "cuda": 256}
# Wider models take fewer, so that the paper's 9B model fits the paper's 8 GB.
WIDTH_TIMES_LAYERS_AT_ONCE = 2**19
GPU_BYTES_FOR_THAT = 8 * 2**30


class Local:
    """Loaded for the first answer that it must give. In 4 bits on a GPU, as in the paper."""

    def __init__(self, name: str, max_new_tokens: int, four_bits: bool = DEVICE == "cuda") -> None:
        self.name = name
        self._max_new_tokens, self._four_bits = max_new_tokens, four_bits

    @cached_property
    def tokenizer(self) -> Any:
        with loading(self.name):
            tokenizer = AutoTokenizer.from_pretrained(self.name, padding_side="left")
        if not tokenizer.chat_template:
            raise ModelError(f"{self.name} has no chat template; choose an instruction-tuned model")
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        return tokenizer

    @cached_property
    def model(self) -> Any:
        dtype = torch.bfloat16 if DEVICE == "cuda" else torch.float32
        how: dict[str, Any] = {"dtype": dtype}
        if self._four_bits:
            with needs_extra("a language model in 4 bits", "llm"):
                import bitsandbytes  # noqa: F401
            nf4 = BitsAndBytesConfig(
                load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=dtype
            )
            how |= {"quantization_config": nf4, "device_map": DEVICE}
        with loading(self.name):
            return AutoModelForCausalLM.from_pretrained(self.name, **how)

    def tokens(self, chat: Chat) -> list[int]:
        return self.tokenizer.apply_chat_template(
            self._fitted(chat), add_generation_prompt=True, return_dict=False
        )

    def answers(self, chats: Sequence[Chat]) -> Iterator[tuple[int, str]]:
        """Greedy answers with their chats' indices, in order of length."""
        tokens = list(map(self.tokens, chats))
        order = sorted(range(len(chats)), key=lambda index: -len(tokens[index]))
        self.model.eval()
        # A model's own settings may sample or penalise repeats.
        self.model.generation_config = GenerationConfig(
            max_new_tokens=self._max_new_tokens,
            eos_token_id=self.model.generation_config.eos_token_id,
            pad_token_id=self.tokenizer.pad_token_id,
        )
        opening = shared_opening(tokens) if self.sees_all_of(len(tokens[order[0]])) else []
        read = self._read(opening) if opening else None
        size = self._batch_size()
        for batch in (order[start : start + size] for start in range(0, len(order), size)):
            rests = [tokens[index][len(opening) :] for index in batch]
            yield from zip(batch, self._continued(opening, read, rests), strict=True)

    def sees_all_of(self, tokens: int) -> bool:
        """A model with a sliding window would notice padding or other chats inside a chat."""
        window = getattr(self.model.config.get_text_config(), "sliding_window", None)
        return not window or tokens + self._max_new_tokens <= window

    @torch.no_grad()
    def _read(self, opening: list[int]) -> Cache:
        """Most of a chat is instructions and examples, which the model need read only once."""
        ids = torch.tensor([opening], device=DEVICE)
        return self.model(ids, use_cache=True, logits_to_keep=1).cache

    def _continued(
        self, opening: list[int], read: Cache | None, rests: list[list[int]]
    ) -> list[str]:
        padded = self.tokenizer.pad({"input_ids": rests}, return_tensors="pt")
        first = torch.tensor(opening, dtype=torch.long).expand(len(rests), -1)
        ids = torch.hstack([first, padded["input_ids"]])
        mask = torch.hstack([torch.ones_like(first), padded["attention_mask"]])
        if read is not None:
            read = copy.deepcopy(read)
            read.batch_repeat_interleave(len(rests))
        written = self.model.generate(
            ids.to(DEVICE),
            attention_mask=mask.to(DEVICE),
            cache=read,
            generation_config=self.model.generation_config,
        )
        return self.tokenizer.batch_decode(written[:, ids.shape[1] :], skip_special_tokens=True)

    def _batch_size(self) -> int:
        if DEVICE == "cpu":
            return CHATS_AT_ONCE[DEVICE]
        config, memory = self.model.config, torch.cuda.get_device_properties().total_memory
        room = WIDTH_TIMES_LAYERS_AT_ONCE * memory // GPU_BYTES_FOR_THAT
        return max(
            1, min(CHATS_AT_ONCE[DEVICE], room // (config.hidden_size * config.num_hidden_layers))
        )

    def _fitted(self, chat: Chat) -> Chat:
        if chat[0]["role"] != "system" or self._has_system_role:
            return chat
        system, user, *rest = chat
        return [{"role": "user", "content": f"{system['content']}\n\n{user['content']}"}, *rest]

    @cached_property
    def _has_system_role(self) -> bool:
        """Gemma's template refuses one."""
        try:
            self.tokenizer.apply_chat_template(
                [{"role": role, "content": "."} for role in ("system", "user")]
            )
        except TemplateError:
            return False
        return True


def shared_opening(chats: Sequence[list[int]]) -> list[int]:
    """The tokens that all of them begin with, short of any one's last."""
    first, last = min(chats), max(chats)
    most = min(map(len, chats)) - 1
    return first[: next((n for n in range(most) if first[n] != last[n]), most)]
