"""A study's recipe."""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from hvtag.errors import UsageError
from hvtag.options import checked
from hvtag_training.recipe import BUILT_IN, Recipe, Section, load_toml, merged

Name = Annotated[str, msgspec.Meta(pattern=r"^\w+\Z")]
Changes = dict[str, Any]


class Plan(Section, frozen=True):
    model: Recipe  # what the models share
    experiments: Literal["hierarchy", "formulations", "contest"] = "hierarchy"
    variants: dict[Name, Changes] = {}
    language_model: Recipe | None = None

    def with_files(self, lexica: list[str], valuenet: str | None) -> Plan:
        """Add the models that need a file which hvtag cannot ship."""
        added: dict[str, Changes] = {}
        if lexica:
            added["lexicon"] = {"signals": {"lexica": lexica}}
        if valuenet:
            added["valuenet"] = self.variants.get("adjusted_loss", {}) | {"valuenet": valuenet}
        return msgspec.structs.replace(self, variants=merged(self.variants, added))


def load_plan(recipe: str | Path) -> Plan:
    return load_toml(recipe, Plan, BUILT_IN / "studies")


def derived(base: Recipe, *groups: dict[str, Changes]) -> dict[str, Recipe]:
    """A recipe for each name. It learns the values, unless its changes say otherwise."""
    shared = msgspec.to_builtins(base) | {"heads": ["values"]}
    recipes = {}
    for name, changes in (each for group in groups for each in group.items()):
        if name in recipes:
            raise UsageError(f"the variant {name} has the name of one of the study's own models")
        recipes[name] = checked(merged(shared | {"name": name}, changes), Recipe, f"variant {name}")
    return recipes
