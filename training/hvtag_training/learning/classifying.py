"""Fine-tune an encoder, or a generator that answers Yes or No, to give a logit for each label."""

from contextlib import nullcontext
from functools import partial

import msgspec
import numpy as np
import torch
from safetensors.torch import save_model
from tokenizers import Tokenizer
from torch import nn

from hvtag.inputs import CONTEXT, Inputs
from hvtag.metrics import mean_f1
from hvtag.taxonomy import ALL_VALUES
from hvtag.windows import WindowTokenizer
from hvtag_training.data import fine_labels, held_out
from hvtag_training.distilling.imitating import Imitating
from hvtag_training.distilling.pruning import pruned
from hvtag_training.distilling.teaching import taught_by
from hvtag_training.distilling.transfer import transfer_texts
from hvtag_training.learning.answering import pretrained_answerer
from hvtag_training.learning.freezing import FrozenLayers
from hvtag_training.learning.job import Job, Outcome
from hvtag_training.learning.lessons import Classifying
from hvtag_training.learning.network import Network, with_head
from hvtag_training.learning.pretrained import DEVICE, pretrained
from hvtag_training.learning.skipping import drop_closing_token, skip
from hvtag_training.learning.trainer import fit, precision
from hvtag_training.learning.valuenet import pretrain
from hvtag_training.recipe import Shape
from hvtag_training.signals.branches import branches_for
from hvtag_training.signals.features import features_by_split
from hvtag_training.signals.lexica import read_lexicon


def classify(job: Job) -> Outcome:
    return _Classifier(job).train()


class _Classifier:
    def __init__(self, job: Job) -> None:
        self._job, recipe, train = job, job.recipe, job.splits["train"]
        self._learnt = [*job.outputs, *fine_labels(train)]
        lexica = [read_lexicon(path) for path in recipe.signals.lexica]
        self._inputs = Inputs(job.questions, recipe.signals.context, lexica)
        self._features = features_by_split(job.splits, recipe, job.run.folder)

        torch.manual_seed(recipe.seed)
        self._network, self._tokenizer = self._pretrained()
        self._network.encoder.get_input_embeddings().requires_grad_(
            not recipe.freeze_word_embeddings
        )
        if recipe.frozen_layers:
            encoder, folder = self._network.encoder, job.run.folder.resolve().parent
            self._network.frozen = FrozenLayers(encoder, recipe.frozen_layers, folder)
        self._tokenize = WindowTokenizer(self._tokenizer, recipe.max_tokens)
        signals = self._features["train"] | self._inputs.word_counts(job.passages("train").texts)
        if recipe.signals.context:
            signals[CONTEXT] = job.passages("train").labels_before(train.on(job.outputs))
        self._branches = branches_for(signals, len(self._learnt))

    def train(self) -> Outcome:
        job, recipe, network = self._job, self._job.recipe, self._network
        branches = nn.ModuleDict(self._branches)
        # The optimiser tells the encoder's weights from the others by these names.
        learner = nn.ModuleDict({**dict(network.named_children()), "branches": branches}).to(DEVICE)
        if recipe.valuenet:
            pretrain(network, self._tokenize, recipe.valuenet, job)
        lesson = self._from_teachers(learner) if job.teachers else self._from_labels(branches)
        checkpoint, goes_on = job.run.checkpoint, recipe.refit_head
        fit(learner, lesson, recipe, checkpoint, job.quiet, self._validation_f1, goes_on)
        if recipe.refit_head:
            self._from_labels(branches.eval()).refit_head()
        outcome = Outcome({split: self._logits(split) for split in held_out(job.splits)})
        self._store()
        return outcome

    def _from_labels(self, branches: nn.ModuleDict) -> Classifying:
        windows = self._inputs.windows(self._tokenize, self._job.passages("train"))
        targets = self._job.splits["train"].targets(self._learnt)
        return Classifying(self._network, branches, windows, targets, self._job.recipe)

    def _from_teachers(self, learner: nn.ModuleDict) -> Imitating:
        job, distil = self._job, self._job.recipe.distil
        vocabulary = [
            word for word in self._tokenizer.get_vocab() if word.isascii() and word.isalpha()
        ]
        texts = transfer_texts(job.splits, distil, vocabulary, job.recipe.seed)
        windows, taught = self._tokenize(texts), taught_by(job.teachers, texts, job.outputs)
        lesson = Imitating(self._network, windows, taught, job.outputs, distil.temperature)
        learner["projection"] = lesson.projection
        return lesson

    def _pretrained(self) -> tuple[Network, Tokenizer]:
        recipe = self._job.recipe
        if recipe.method == "answer":
            return pretrained_answerer(recipe.encoder)
        encoder, tokenizer = pretrained(recipe.encoder)
        if recipe.shape != Shape():
            encoder = pruned(encoder, recipe.shape)
        if recipe.skip_words:
            skip(tokenizer, recipe.skip_words)
        if not recipe.closing_token:
            drop_closing_token(tokenizer)
        return with_head(encoder, recipe, len(self._learnt)), tokenizer

    def _frozen_inputs(self) -> Inputs:
        layers = {
            name: each.frozen(len(self._job.outputs)) for name, each in self._branches.items()
        }
        return msgspec.structs.replace(self._inputs, branches=layers)

    def _logits(self, split: str) -> np.ndarray:
        encoder = partial(self._network.logits, width=len(self._job.outputs))
        passages, features = self._job.passages(split), self._features[split]
        # An exported model is checked against these logits, so they keep their full precision.
        with precision(self._job.recipe) if self._job.recipe.why_not_exportable else nullcontext():
            return self._frozen_inputs().logits(
                encoder, self._tokenize, passages, features=features
            )

    def _validation_f1(self) -> float:
        """At 0.5, over the values if it has any, on the rows whose gold labels open its gate."""
        gold, outputs, gate = (
            self._job.splits["validation"],
            self._job.outputs,
            self._job.recipe.gate,
        )
        rows = gold.on([gate])[:, 0] if gate else slice(None)
        places = [place for place, name in enumerate(outputs) if name in ALL_VALUES] or slice(None)
        return mean_f1(
            gold.on(outputs)[rows][:, places], self._logits("validation")[rows][:, places] >= 0
        )

    def _store(self) -> None:
        run, network = self._job.run, self._network
        if isinstance(head := network.head, nn.Linear):  # without the fine labels' rows
            head.weight, head.bias = (
                nn.Parameter(each[: len(self._job.outputs)].clone())
                for each in (head.weight, head.bias)
            )
        network.encoder.config.save_pretrained(run.folder)
        self._tokenizer.save(str(run.tokenizer_file))
        save_model(network, str(run.weights))
        self._frozen_inputs().write(run.inputs_file)
