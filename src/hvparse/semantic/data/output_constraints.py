"""Output constraints: the shapes that training's meanings take, which parses keep to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from hvparse.lattice.graph import STATE, free_graph
from hvparse.lattice.moves import Lattice
from hvparse.runtime.kernel import Ints
from hvparse.semantic.data.annotation import Spoken
from hvparse.semantic.data.settings import Settings
from hvparse.semantic.data.symbols import Inventory, Path

# A slot that recurs under its parent this often, or more, pays nothing to recur.
_USUAL_REPEATS = 1 / 3
_PRIOR_REPEATS = 0.1  # Additive smoothing of that rate.


@dataclass(frozen=True)
class OutputConstraints:
    fillers: bool
    """Whether words may stand outside every root."""
    needs_child: list[bool]
    """[stack]: whether its top concept may not be a leaf."""
    repeat_weights: list[float]
    """[stack]: the factor on an HVS parse for each repeat, which its transitions cannot see."""
    utterance_labels: list[str] = field(default_factory=list)
    """Roots that the classifier alone finds. The lattice never pushes them."""

    @classmethod
    def learn(
        cls,
        examples: Sequence[Spoken],
        inventory: Inventory,
        settings: Settings,
        utterance_labels: Sequence[str] = (),
    ) -> "OutputConstraints":
        paths = inventory.label_paths
        leaves: set[int] = set()
        present: Counter[Path] = Counter()
        repeated: Counter[Path] = Counter()
        trees = Counter(spoken.tree for spoken in examples)
        for (parents, symbols), times in trees.items():
            stacks = inventory.locate((parents, symbols))
            leaves.update(stacks[node] for node in set(range(len(stacks))) - set(parents))
            siblings = Counter(
                zip(parents[1:], (paths[stack] for stack in stacks[1:]), strict=True)
            )
            for (_, path), count in siblings.items():
                present[path] += times
                repeated[path] += times * (count > 1)
        met = {stack for tree in trees for stack in inventory.locate(tree)}
        childless = {inventory.tops[stack] for stack in leaves}
        leaves.update(
            s for s, top in enumerate(inventory.tops) if s not in met and top in childless
        )
        rates = [(repeated[path] + _PRIOR_REPEATS) / (present[path] + 1) for path in paths]
        return cls(
            fillers=any(spoken.has_fillers(settings) for spoken in examples),
            # An intent may always come bare: users leave slots out.
            needs_child=[len(path) > 1 and stack not in leaves for stack, path in enumerate(paths)],
            repeat_weights=[min(1.0, rate / _USUAL_REPEATS) for rate in rates],
            utterance_labels=list(utterance_labels),
        )

    def lattice(self, inventory: Inventory, settings: Settings, units: Ints) -> Lattice:
        graph = free_graph(
            inventory.stacks,
            self.needs_child,
            max_pushes=settings.max_pushes,
            several_roots=settings.several_roots,
            fillers=self.fillers,
        )
        is_label = np.array(
            [bool(path) and path[0] in self.utterance_labels for path in inventory.label_paths]
        )
        pushed = inventory.stacks.stack_of_state[graph.pushes[:, STATE]]
        graph = graph._replace(pushes=graph.pushes[~is_label[pushed]])
        return Lattice.of_graph(graph, inventory.stacks, units)
