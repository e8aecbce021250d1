"""The experiments of Yeste and Rosso with language models."""

from collections.abc import Iterator

from hvtag.decisions import Voter
from hvtag.taxonomy import PRESENCE, VALUES
from hvtag_training.deciding.ensembles import Ensembler
from hvtag_training.deciding.systems import arrange
from hvtag_training.recipe import Recipe
from hvtag_training.study.board import Board
from hvtag_training.study.plan import Changes, Plan, derived

TASK = "language models"
SBERT_THRESHOLDS = [step / 100 for step in range(100)]


def recipes(plan: Plan) -> dict[str, Recipe]:
    if not (base := plan.language_model):
        return {}
    own: dict[str, Changes] = {
        "zero_shot": {"method": "prompt", "llm": {"shots": 0}},
        "few_shot": {"method": "prompt", "llm": {"shots": base.llm.shots or len(VALUES) + 1}},
        "qlora_direct": {"method": "qlora"},
        "qlora_presence": {"method": "qlora", "heads": [PRESENCE]},
        "qlora_values": {"method": "qlora", "gate": PRESENCE, "llm": {"alpha": 2 * base.llm.alpha}},
    }
    gate = {"sbert": {"method": "embed", "heads": [PRESENCE], "encoder": base.signals.embedder}}
    return derived(base, own) | derived(plan.model, gate)


def run(board: Board, encoders: list[Voter]) -> Iterator[None]:
    """All rows are for the sentences that the language models were given."""
    models = board.models
    for name in ("zero_shot", "few_shot", "qlora_direct"):
        board.add(name, TASK, arrange([models[name]], "direct"))
        yield
    prompted = board.best(["zero_shot", "few_shot"])
    for name, model in {"sbert_gate": prompted, "qlora_sbert_gate": "qlora_direct"}.items():
        gated = arrange([models["sbert"], models[model]], "cascade")
        board.sweep(name, TASK, [gated], SBERT_THRESHOLDS, VALUES)
    stages = [models["qlora_presence"], models["qlora_values"]]
    board.add("qlora_presence", TASK, arrange(stages[:1], "direct"))
    board.add("qlora_hierarchical", TASK, arrange(stages, "cascade"))

    llms = [models[name] for name in ("zero_shot", "few_shot", "qlora_direct")]
    validation = models.scored("validation", [*encoders, *llms])
    best = models[board.best([each.member for each in llms])]
    ensembles = {
        "direct_on_sample": board.systems["direct"].rules,
        "llm_vote": Ensembler(llms, validation, "hard", "fixed").of_all(),
        "encoder_vote": Ensembler(encoders, validation, "soft").of_all(),
        "hybrid": Ensembler([*encoders, best], validation, "soft").of_all(),
        "hybrid_selected": Ensembler([*encoders, *llms], validation, "soft").selected(),
    }
    for name, rules in ensembles.items():
        board.add(name, TASK, rules, beside=llms)
    for system, baseline in (
        ("few_shot", "zero_shot"),
        ("sbert_gate", prompted),
        ("qlora_direct", prompted),
        ("qlora_sbert_gate", "qlora_direct"),
        ("qlora_hierarchical", "qlora_direct"),
        ("llm_vote", best.member),
        (best.member, "direct_on_sample"),
        ("hybrid", "encoder_vote"),
    ):
        board.compare(TASK, system, baseline)
