"""From Numba's typed IR to LLVM's, in fewer instructions than Numba's own lowering takes.

Every later step of compiling takes time in proportion to those instructions.
"""

from typing import Any

from numba import types
from numba.core import cgutils, ir, lowering

from hvparse.runtime.numba_internals import arrays
from hvparse.runtime.numba_internals.borrowed import (
    Borrowed,
    BorrowedLoad,
    load_argument,
    load_borrowed,
)
from hvparse.runtime.numba_internals.variables import READS, Variables

_MOST_INLINED = 500  # Instructions, of which about a fifth survive optimisation.


class KernelLowering(lowering.Lower):  # type: ignore[misc]
    """Its public methods override Numba's. A `kind` is a Numba type."""

    def init(self) -> None:
        super().init()
        self._variables = Variables(self.func_ir, self.fndesc, self.context.data_model_manager)
        self._singly_assigned_vars |= self._variables.registers
        self._loop_headers = self.func_ir.variable_lifetime.cfg.loops().keys()
        self._no_unrolling = self.module.add_metadata(["llvm.loop.unroll.runtime.disable"])

    def setup_function(self, description: Any) -> None:
        """Tell LLVM that it may load from a borrowed argument once, ahead of a loop."""
        super().setup_function(description)
        packer = self.context.get_arg_packer(description.argtypes)
        arguments = packer._unflattener.unflatten(self.call_conv.get_arguments(self.function))
        for argument, kind in zip(arguments, description.argtypes, strict=True):
            if isinstance(kind, Borrowed):
                argument.add_attribute("noalias")
                argument.attributes.dereferenceable = self.context.get_abi_sizeof(
                    self.context.get_value_type(kind.contents)
                )

    def post_lower(self) -> None:
        """LLVM would inline every function that has one caller, and is slow on what results."""
        super().post_lower()
        if sum(len(block.instructions) for block in self.function.blocks) > _MOST_INLINED:
            self.function.attributes.add("noinline")

    def alloca_lltype(self, name: str, llvm_type: Any, datamodel: Any = None) -> Any:
        """Numba also works out each slot's size, for a debugger."""
        return cgutils.alloca_once(self.builder, llvm_type, name=name)

    def lower_block(self, block: Any) -> None:
        self.pre_block(block)
        for statement in block.body:
            self.loc = statement.loc
            self._lower_statement(statement)
        self.post_block(block)

    def _lower_statement(self, statement: Any) -> None:
        if isinstance(statement, ir.Del):
            if statement.value not in self._variables.uncounted:
                self.delvar(statement.value)
        elif isinstance(statement, ir.Assign):
            self._assign(statement)
        elif isinstance(statement, ir.Jump):
            self._jump(statement)
        elif self._sets_element(statement):
            self._set_element(statement)
        else:
            self.lower_inst(statement)

    def _jump(self, jump: Any) -> None:
        """Unrolling loops of unknown length takes LLVM a third of its time, and ours are short."""
        branch = self.builder.branch(self.blkmap[jump.target])
        if jump.target in self._loop_headers:
            loop = self.module.add_metadata([f"loop {id(jump)}", self._no_unrolling])
            loop.operands = (loop, self._no_unrolling)  # LLVM knows a loop's node by this.
            branch.set_metadata("llvm.loop", loop)

    def _assign(self, assignment: Any) -> None:
        name = assignment.target.name
        kind = self.typeof(name)
        is_counting = self.context.enable_nrt
        if name in self._variables.uncounted and self._variables.holds_arrays(kind):
            self.context.enable_nrt = False
        self.storevar(self.lower_assign(kind, assignment), name)
        self.context.enable_nrt = is_counting

    def lower_assign(self, kind: Any, assignment: Any) -> Any:
        source = assignment.value
        passed = self.fndesc.argtypes[source.index] if isinstance(source, ir.Arg) else None
        if not isinstance(passed, Borrowed):
            return super().lower_assign(kind, assignment)
        value = load_argument(self.context, self.builder, passed, self.fnargs[source.index])
        value = self.context.cast(self.builder, value, passed.contents, kind)
        self.incref(kind, value)
        return value

    def lower_expr(self, kind: Any, expression: Any) -> Any:
        signature = self.fndesc.calltypes.get(expression)
        operation = expression.op
        if operation in READS and _index_of(expression) and signature:
            if arrays.is_basic_index(*signature.args):
                return self._get_item(expression, kind)
        elif operation == "getattr":
            owner = self.typeof(expression.value.name)
            if isinstance(owner, types.BaseNamedTuple) and expression.attr in owner.fields:
                return self._field(expression.value, owner.fields.index(expression.attr), kind)
        elif operation == "call" and self._is_call_of(len, expression):
            if isinstance(signature.args[0], types.Array) and signature.args[0].ndim:
                return self._array(expression.args[0], signature.args[0]).field("shape", 0)
        elif operation == "getiter" and self._is_unit_range(expression.value):
            return self._start_range(expression.value)
        elif operation == "iternext" and isinstance(signature.args[0], types.RangeIteratorType):
            return self._advance_range(expression.value)
        elif operation in ("pair_first", "pair_second") and not self._variables.holds_arrays(kind):
            position = 0 if operation == "pair_first" else 1
            return self.builder.extract_value(self.loadvar(expression.value.name), position)
        return super().lower_expr(kind, expression)

    def _field(self, owner: Any, position: int, kind: Any) -> Any:
        value = self.loadvar(owner.name)
        if isinstance(value, BorrowedLoad):
            address = cgutils.gep_inbounds(self.builder, value.address, 0, position)
            field = load_borrowed(self.builder, address)
        else:
            field = self.builder.extract_value(value, position)
        field = self.context.cast(self.builder, field, self.typeof(owner.name)[position], kind)
        self.incref(kind, field)
        return field

    def _get_item(self, expression: Any, kind: Any) -> Any:
        signature = self.fndesc.calltypes[expression]
        array_kind, index_kind = signature.args
        item_kind = signature.return_type
        array = self._array(expression.value, array_kind)
        index = self._cast_var(_index_of(expression), index_kind)
        if isinstance(item_kind, types.Array):
            item = array.view(index_kind, index, item_kind)
            self.incref(item_kind, item)
        else:
            pointer = array.element_pointer(index_kind, index)
            item = self.context.unpack_value(self.builder, item_kind, pointer)
        return self.context.cast(self.builder, item, item_kind, kind)

    def _sets_element(self, statement: Any) -> bool:
        return isinstance(statement, ir.SetItem | ir.StaticSetItem) and arrays.is_element_index(
            *self.fndesc.calltypes[statement].args[:2]
        )

    def _set_element(self, statement: Any) -> None:
        array_kind, index_kind, value_kind = self.fndesc.calltypes[statement].args
        value = self._cast_var(statement.value, value_kind)
        value = self.context.cast(self.builder, value, value_kind, array_kind.dtype)
        index = self._cast_var(_index_of(statement), index_kind)
        pointer = self._array(statement.target, array_kind).element_pointer(index_kind, index)
        self.context.pack_value(self.builder, array_kind.dtype, value, pointer)

    def _array(self, variable: Any, kind: Any) -> arrays.Array:
        return arrays.Array(self.context, self.builder, kind, self._cast_var(variable, kind))

    def _is_unit_range(self, variable: Any) -> bool:
        calls = self._variables.definitions[variable.name]
        return all(self._is_call_of(range, call) and len(call.args) < 3 for call in calls)

    def _start_range(self, variable: Any) -> Any:
        """Numba's iterator: the next number's slot, the stop, the step, and the count's slot."""
        builder = self.builder
        start, stop, step = cgutils.unpack_tuple(builder, self.loadvar(variable.name), 3)
        following = cgutils.alloca_once_value(builder, start)
        count = cgutils.alloca_once_value(
            builder, arrays.larger(builder, builder.sub(stop, start), step.type(0))
        )
        return cgutils.make_anonymous_struct(builder, [following, stop, step.type(1), count])

    def _advance_range(self, variable: Any) -> Any:
        """The next number, and whether there is one."""
        builder = self.builder
        following, _, step, count = cgutils.unpack_tuple(builder, self.loadvar(variable.name), 4)
        number = builder.load(following)
        left = builder.load(count)
        builder.store(builder.add(number, step, flags=["nsw"]), following)
        builder.store(builder.sub(left, step.type(1), flags=["nsw"]), count)
        return cgutils.make_anonymous_struct(
            builder, [number, builder.icmp_signed(">", left, step.type(0))]
        )

    def _is_call_of(self, function: Any, call: Any) -> bool:
        is_plain = getattr(call, "op", None) == "call" and not (call.kws or call.vararg)
        return is_plain and getattr(self.typeof(call.func.name), "typing_key", None) is function


def _index_of(indexing: Any) -> Any:
    """The variable that holds the index. A constant one may have none."""
    is_read = isinstance(indexing, ir.Expr)
    is_static = (
        indexing.op == "static_getitem" if is_read else isinstance(indexing, ir.StaticSetItem)
    )
    return indexing.index_var if is_static else indexing.index
