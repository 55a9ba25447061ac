"""Everything that a trained parser knows."""

import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hvparse.errors import InputError, excerpt
from hvparse.semantic.annotation import Defaults
from hvparse.semantic.crf.model import Crf
from hvparse.semantic.gazetteer import Gazetteer
from hvparse.semantic.habits import Habits
from hvparse.semantic.hvs.model import Hvs
from hvparse.semantic.judging.judge import FIRST_STAGE, Judge
from hvparse.semantic.settings import Settings
from hvparse.semantic.symbols import Inventory
from hvparse.semantic.values.reading import Values
from hvparse.text.catalog import Catalog

if TYPE_CHECKING:
    from hvparse.semantic.course import Course
    from hvparse.semantic.encoder.runtime import Encoder


@dataclass(frozen=True)
class Model:
    """With no CRF, and so no judge, the HVS model parses alone."""

    settings: Settings
    inventory: Inventory
    habits: Habits
    values: Values
    defaults: Defaults
    hvs: Hvs
    crf: Crf | None = None
    judge: Judge | None = None
    encoder: "Encoder | None" = None

    @classmethod
    def of_course(cls, course: "Course", values: Values, hvs: Hvs) -> "Model":
        return cls(course.settings, course.inventory, course.habits, values, course.defaults, hvs)

    def with_catalog(self, extra: Catalog) -> "Model":
        usable = {*(symbol.label for symbol in self.inventory.symbols), *self.values.catalog.labels}
        if unknown := [label for label in extra.entries if label not in usable]:
            raise InputError(
                f"the catalog's label {excerpt(unknown[0])} is new to this model; "
                f"train with the catalog, or use {', '.join(sorted(usable - {''}))}"
            )
        added = Gazetteer.of(extra)
        values, crf = self.values.with_catalog(extra, added), self.crf
        hvs = self.hvs.with_catalog(values.catalog, added)
        if crf is not None:
            listings = dataclasses.replace(crf.listings, catalog=values.catalog)
            crf = dataclasses.replace(crf, listings=listings)
        return dataclasses.replace(self, values=values, hvs=hvs, crf=crf)

    def stages(self) -> dict[str, str]:
        crf, judge, encoder = self.crf, self.judge, self.encoder
        stacks = f"{len(self.inventory.tops):,} stacks"
        if not (crf and judge):
            return {"HVS model": stacks}
        scorers = f"{len(crf.network.layers)} network layers"
        scorers += f", {len(crf.linear.places):,} linear votes" if len(crf.linear.places) else ""
        stages = {"CRF": f"{stacks}, {len(crf.keys):,} clues, {scorers}"}
        if judge.hvs_share:
            stages["HVS model"] = f"mixed in at {judge.hvs_share}"
        if encoder:
            stages["encoder"] = encoder.name + ", quantised" * encoder.quantised
        hidden = ", with hidden values" if judge.hidden else ""
        return stages | {"reranker": f"on{hidden}" if judge.weights[:FIRST_STAGE].any() else "off"}
