"""Which of a kernel's variables need a reference count, and which a slot on the stack.

Numba gives both to nearly all, and leaves it to LLVM to take them away again.
"""

import functools
from collections import defaultdict
from typing import Any

from numba import types
from numba.core import ir

from hvparse.runtime.numba_internals.arrays import is_basic_index

READS = ("getitem", "static_getitem")


class Variables:
    """The variables of one typed function, by name."""

    def __init__(self, function: Any, description: Any, models: Any) -> None:
        self._kinds = description.typemap
        self._signatures = description.calltypes
        self.holds_arrays = functools.cache(lambda kind: models[kind].contains_nrt_meminfo())
        self.definitions: dict[str, list[Any]] = defaultdict(list)
        for block in function.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                self.definitions[assignment.target.name].append(assignment.value)
        self.uncounted = self._find_uncounted()
        """Numbers; and parts or views of the arguments, which the caller keeps alive."""
        self.registers = self._find_registers(function.variable_lifetime)
        """Those of the uncounted whose one definition comes before each of their uses."""

    def _find_uncounted(self) -> set[str]:
        holders = {name for name in self.definitions if self.holds_arrays(self._kinds[name])}
        counted: set[str] = set()
        while found := {
            name
            for name in holders - counted
            if not all(self._only_borrows(value, counted) for value in self.definitions[name])
        }:
            counted |= found
        return set(self.definitions) - counted

    def _only_borrows(self, value: Any, counted: set[str]) -> bool:
        if isinstance(value, ir.Arg):
            return True
        if isinstance(value, ir.Var):
            return value.name not in counted
        if not isinstance(value, ir.Expr) or any(v.name in counted for v in value.list_vars()):
            return False
        is_part = value.op in (*READS, "getattr", "exhaust_iter")
        if is_part and isinstance(self._kinds[value.value.name], types.BaseTuple):
            return True
        if value.op in READS and (signature := self._signatures.get(value)):
            return is_basic_index(*signature.args)
        return bool(value.op == "build_tuple")

    def _find_registers(self, lifetimes: Any) -> set[str]:
        dominators = lifetimes.cfg.dominators()
        defining_block = {
            name: block
            for block, names in lifetimes.usedefs.defmap.items()
            for name in names
            if name in self.uncounted and len(self.definitions[name]) == 1
        }
        for block, names in lifetimes.usedefs.usemap.items():
            for name in names & defining_block.keys():
                is_lowered_earlier = defining_block[name] < block
                if not (is_lowered_earlier and defining_block[name] in dominators.get(block, ())):
                    del defining_block[name]
        return set(defining_block)
