"""Everything that a trained parser knows."""

import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hvparse.errors import InputError, excerpt
from hvparse.semantic.crf.model import Crf
from hvparse.semantic.data.annotation import Defaults
from hvparse.semantic.data.gazetteer import Gazetteer
from hvparse.semantic.data.output_constraints import OutputConstraints
from hvparse.semantic.data.settings import Settings
from hvparse.semantic.data.symbols import Inventory
from hvparse.semantic.dialogue.model import Dialogue
from hvparse.semantic.doubt.model import Doubt
from hvparse.semantic.hvs.model import Hvs
from hvparse.semantic.rescore.rescorer import Rescorer
from hvparse.semantic.slots.values import Values
from hvparse.text.catalog import Catalog
from hvparse.trees.schema import Schema

if TYPE_CHECKING:
    from hvparse.semantic.data.training_set import TrainingSet
    from hvparse.semantic.encoder.runtime import Encoder


@dataclass(frozen=True)
class Model:
    """With no CRF, and so no rescorer, the HVS model parses alone."""

    settings: Settings
    inventory: Inventory
    output_constraints: OutputConstraints
    values: Values
    defaults: Defaults
    hvs: Hvs
    crf: Crf | None = None
    rescorer: Rescorer | None = None
    encoder: "Encoder | None" = None
    doubt: Doubt | None = None
    """Without it, as with the HVS model alone, every word counts as explained."""
    dialogue: Dialogue = dataclasses.field(default_factory=Dialogue)
    schema: Schema = dataclasses.field(default_factory=Schema)
    language: str = ""

    @classmethod
    def of_training_set(cls, training_set: "TrainingSet", values: Values, hvs: Hvs) -> "Model":
        return cls(
            training_set.settings,
            training_set.inventory,
            training_set.output_constraints,
            values,
            training_set.defaults,
            hvs,
        )

    def with_catalog(self, extra: Catalog) -> "Model":
        usable = {*(symbol.label for symbol in self.inventory.symbols), *self.values.catalog.labels}
        if unknown := [label for label in extra.entries if label not in usable]:
            raise InputError(
                f"the catalog's label {excerpt(unknown[0])} is new to this model; "
                f"train with the catalog, or use {', '.join(sorted(usable - {''}))}"
            )
        added = Gazetteer.of(extra.with_unmarked_names())
        values = self.values.with_catalog(extra, added)
        crf = self.crf
        hvs = self.hvs.with_catalog(values.catalog, added)
        if crf is not None:
            listings = dataclasses.replace(crf.listings, catalog=values.catalog)
            crf = dataclasses.replace(crf, listings=listings)
        return dataclasses.replace(self, values=values, hvs=hvs, crf=crf)

    def stages(self) -> dict[str, str]:
        crf = self.crf
        rescorer = self.rescorer
        encoder = self.encoder
        stacks = f"{len(self.inventory.tops):,} stacks"
        if not (crf and rescorer):
            return {"HVS model": stacks} | self.dialogue.stages()
        scorers = f"{len(crf.network.layers)} network layers"
        scorers += f", {len(crf.linear.cells):,} linear weights" if len(crf.linear.cells) else ""
        stages = {"CRF": f"{stacks}, {len(crf.keys):,} features, {scorers}"}
        if not len(crf.network.layers):
            stages = {"CRF": f"{stacks}, scored by the root classifier alone"}
        if crf.classifier:
            kind = "exclusive" if crf.classifier.exclusive else "independent"
            stages["root classifier"] = f"{len(crf.classifier.labels):,} {kind} labels"
        if crf.vectors:
            stages["word vectors"] = crf.vectors.name
        if rescorer.hvs_share:
            stages["HVS model"] = f"mixed in at {rescorer.hvs_share}"
        if encoder:
            stages["encoder"] = encoder.name + ", quantised" * encoder.quantised
        hidden = ", with hidden values" if rescorer.hidden else ""
        stages["reranker"] = f"on{hidden}" if rescorer.reranks else "off"
        return stages | self.dialogue.stages()
