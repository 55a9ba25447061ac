"""Work that Numba's compiler repeats or does in vain, left out while it compiles a kernel."""

import contextlib
import functools
import hashlib
from collections.abc import Iterator
from typing import Any

from numba import types
from numba.core import boxing, callconv, cpu, itanium_mangler, postproc, pythonapi, transforms
from numba.core.typing import context as typing

from hvparse.runtime.numba_internals.borrowed import stack_slot

_call_type = types.Function.get_call_type
_post_process = postproc.PostProcessor.run


@contextlib.contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    """Numba's compiler lock must be held, so that the program's own functions are not affected."""
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


@contextlib.contextmanager
def taking_shortcuts(context: Any) -> Iterator[None]:
    _load_registries(context)
    boxers = pythonapi._boxers
    with (
        replaced(cpu.CPUContext, "load_additional_registries", _update_registries),
        replaced(typing.Context, "load_additional_registries", _update_registries),
        replaced(cpu.CPUContext, "create_cfunc_wrapper", _do_nothing),
        replaced(cpu.CPUContext, "mangler", _short_name),
        replaced(callconv.CPUCallConv, "call_function", _call_without_zeroing),
        replaced(types.Function, "get_call_type", _remembered_call_type),
        replaced(postproc.PostProcessor, "run", _post_process_lazily),
        replaced(boxers, "functions", boxers.functions | {types.Array: _box_array}),
    ):
        yield


@functools.cache
def _load_registries(context: Any) -> None:
    context.refresh()


def _update_registries(context: Any) -> None:
    """Numba would also run its imports again, thousands of times."""
    for registry in list(context._registries):
        context.install_registry(registry)


def _short_name(_: Any, name: str, kinds: Any, *, abi_tags: Any = (), uid: Any = None) -> Any:
    """Numba spells out every type in a function's name, which can take thousands of letters."""
    digest = hashlib.sha256(repr((kinds, abi_tags, uid)).encode()).hexdigest()
    return itanium_mangler.mangle(name, (), abi_tags=[digest[:20]])


def _call_without_zeroing(
    convention: Any,
    builder: Any,
    callee: Any,
    result_kind: Any,
    kinds: Any,
    given: Any,
    attrs: Any = None,
) -> tuple[Any, Any]:
    """Numba twice fills with zeros the place to which a callee writes its result."""
    result = stack_slot(builder, callee.function_type.args[0].pointee)
    exception = stack_slot(builder, callee.function_type.args[1].pointee)
    arguments = convention.context.get_arg_packer(kinds).as_arguments(builder, given)
    code = builder.call(callee, [result, exception, *arguments], attrs=tuple(attrs or ()))
    status = convention._get_return_status(builder, code, builder.load(exception))
    return status, convention.context.get_returned_value(builder, result_kind, builder.load(result))


def _box_array(kind: Any, value: Any, boxer: Any) -> Any:
    """Numba's code would call Python to unpickle the class of each array that it returns."""
    array_class = boxer.env_manager.read_const(boxer.env_manager.add_const(kind.box_type))
    with replaced(boxer.pyapi, "unserialize", lambda _: array_class):
        return boxing.box_array(kind, value, boxer)


def _do_nothing(*arguments: Any, **keywords: Any) -> None:
    pass


def _remembered_call_type(function: Any, context: Any, arguments: Any, keywords: Any) -> Any:
    """Every `a + b` and `a[i]` is typed several times over, by trying dozens of templates."""
    key = function.typing_key
    is_builtin = getattr(key, "__module__", None) in ("_operator", "builtins")
    if is_builtin and not keywords and all(map(_is_plain, arguments)):
        return _cached_call_type(function, context, tuple(arguments))
    return _call_type(function, context, arguments, keywords)


@functools.cache
def _cached_call_type(function: Any, context: Any, arguments: tuple[Any, ...]) -> Any:
    return _call_type(function, context, arguments, {})


def _is_plain(kind: Any) -> bool:
    if isinstance(kind, types.BaseAnonymousTuple):
        return all(map(_is_plain, kind))
    return isinstance(kind, types.Number | types.Boolean | types.Array | types.SliceType)


def _post_process_lazily(processor: Any, emit_dels: bool = False, **options: Any) -> None:
    """Most passes end by finding the live variables, which only the last one needs."""
    function = processor.func_ir
    if emit_dels or function.is_generator:
        _post_process(processor, emit_dels, **options)
    else:
        function.blocks = transforms.canonicalize_cfg(function.blocks)
        function.variable_lifetime = postproc.VariableLifetime(function.blocks)
        function.generator_info = None
