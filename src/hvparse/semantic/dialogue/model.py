"""What a model has learnt about the surroundings of a text."""

from collections.abc import Sequence
from dataclasses import dataclass

from hvparse.formats.model_file import Arrays, Fields
from hvparse.formats.typed_json import typed
from hvparse.semantic.dialogue.carrying import CarryModel
from hvparse.semantic.dialogue.hypotheses import HypothesisModel


@dataclass(frozen=True)
class Dialogue:
    """Each part is empty if training never had its field, which parsing then ignores."""

    carrying: CarryModel | None = None
    hypotheses: HypothesisModel | None = None
    asking_roots: Sequence[str] = ()
    """The roots with which a context asks for a slot."""

    def stages(self) -> dict[str, str]:
        stages = {}
        if self.hypotheses:
            stages["hypotheses"] = "merged by meaning"
        if self.carrying:
            stages["context"] = f"values carried to {len(self.carrying.layout.links):,} slots"
        return stages

    def to_stored(self) -> tuple[Fields, Arrays]:
        fields: Fields = {"asking_roots": list(self.asking_roots)}
        arrays: Arrays = {}
        if self.carrying:
            fields["carrying"], arrays = self.carrying.to_stored()
        if self.hypotheses:
            fields["hypotheses"] = self.hypotheses.to_stored()
        return fields, arrays

    @classmethod
    def from_stored(cls, fields: Fields, arrays: Arrays) -> "Dialogue":
        return cls(
            CarryModel.from_stored(fields["carrying"], arrays) if "carrying" in fields else None,
            HypothesisModel.from_stored(fields["hypotheses"]) if "hypotheses" in fields else None,
            typed(list[str], fields.get("asking_roots", [])),
        )
