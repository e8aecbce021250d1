"""Teach a frozen 4-bit model the answers to the prompt, through low-rank adapters."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from hvtag.errors import UsageError
from hvtag_training.extras import needs_extra
from hvtag_training.language_models.local import Local, shared_opening
from hvtag_training.language_models.prompts import Prompt
from hvtag_training.learning.job import Job
from hvtag_training.learning.trainer import fit

PROJECTIONS = ["q_proj", "k_proj", "v_proj", "o_proj"]
SHARED = -1


def adapted(job: Job, prompt: Prompt) -> Local:
    with needs_extra("QLoRA", "llm"):
        import peft
    recipe, llm = job.recipe, job.recipe.llm
    local = Local(recipe.encoder, llm.max_new_tokens, four_bits=True)
    lesson = _Answering(local, prompt, job)
    torch.manual_seed(recipe.seed)
    adapters = peft.LoraConfig(
        task_type="CAUSAL_LM",
        r=llm.rank,
        lora_alpha=llm.alpha,
        lora_dropout=llm.adapter_dropout,
        target_modules=PROJECTIONS,
    )
    # This changes `local.model` in place.
    model = peft.get_peft_model(local.model, adapters)
    model.activation_checkpointing_enable()
    learner = torch.nn.ModuleDict({"encoder": model})
    fit(learner, lesson, recipe, job.run.checkpoint, job.quiet, keep_checkpoint=True)
    model.save_pretrained(str(job.run.folder / "adapter"), save_embedding_layers=False)
    return local


class _Answering:
    """The same chat as at inference, with the loss on the answer alone."""

    def __init__(self, local: Local, prompt: Prompt, job: Job) -> None:
        self._local, tokenizer = local, local.tokenizer
        self._examples = []
        for text, on in zip(
            job.passages("train").texts, job.splits["train"].on(job.outputs), strict=True
        ):
            answer = tokenizer.encode(prompt.answer(on), add_special_tokens=False)
            question = local.tokens(prompt.chat(text))
            # Cutting a longer one would cut off its sentence or its answer.
            if len(question) + len(answer) < job.recipe.max_tokens:
                self._examples.append((question, [*answer, tokenizer.eos_token_id]))
        if not self._examples:
            raise UsageError(f"no prompt fits in max_tokens = {job.recipe.max_tokens}")
        self.lengths = np.array([len(question + answer) for question, answer in self._examples])
        if not local.sees_all_of(self.lengths.max()):
            raise UsageError(f"max_tokens is too long for the sliding window of {local.name}")

    def loss(self, examples: np.ndarray) -> torch.Tensor:
        return answer_loss(self._local.model, [self._examples[index] for index in examples])


def answer_loss(model: Any, examples: list[tuple[list[int], list[int]]]) -> torch.Tensor:
    """The batch is one sequence: the shared opening, then the rest of each chat.

    A rest sees the opening and itself, so the result is that of separate chats.
    """
    opening = shared_opening([question for question, _ in examples])
    ids, places, chats = list(opening), list(range(len(opening))), [SHARED] * len(opening)
    graded: list[int] = []
    for chat, (question, answer) in enumerate(examples):
        rest = question[len(opening) :] + answer
        ids += rest
        places += range(len(opening), len(opening) + len(rest))
        chats += [chat] * len(rest)
        graded += range(len(ids) - len(answer), len(ids))

    tensor = partial(torch.tensor, device=model.device)
    owners = tensor(chats)
    seen = ((owners == SHARED) | (owners == owners[:, None])).tril()
    logits = model(
        input_ids=tensor([ids]),
        position_ids=tensor([places]),
        attention_mask=torch.where(seen, 0, -torch.inf).to(model.dtype)[None, None],
        # Logits for every token would take more memory than the model.
        logits_to_keep=tensor(graded) - 1,
        use_cache=False,
    ).logits
    return cross_entropy(logits[0].float(), tensor(ids)[graded])
