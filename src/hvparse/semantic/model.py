"""Everything that a trained parser knows."""

from dataclasses import dataclass

from hvparse.semantic.annotation import Defaults
from hvparse.semantic.em import Hvs
from hvparse.semantic.habits import Habits
from hvparse.semantic.lexicon import Lexicon
from hvparse.semantic.settings import Settings
from hvparse.semantic.symbols import Inventory
from hvparse.semantic.values import Values
from hvparse.work.kernel import Flags


@dataclass(frozen=True)
class Model:
    settings: Settings
    inventory: Inventory
    habits: Habits
    lexicon: Lexicon
    values: Values
    defaults: Defaults
    novelty_limit: float
    hvs: Hvs
    negatives: Flags
    """[symbol, word]: the negative examples that training started from."""
