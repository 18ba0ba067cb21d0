"""Teaches Numba `lanes.py`, as LLVM's vectors. LLVM fits them to whichever CPU it runs on."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin, models, register_model

from oddwatch.kernels import lanes

_FLOAT, _INDEX = ir.FloatType(), ir.IntType(32)
_VECTOR, _SHUFFLE = (ir.VectorType(kind, lanes.LANES) for kind in (_FLOAT, _INDEX))
_FLAGS = ("reassoc", "contract", "nsz")


class _Lanes(types.Type):  # type: ignore[misc]
    pass


_LANES = _Lanes("Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _define(function: Any, result: Any, kinds: tuple[Any, ...], emit: Callable[..., Any]) -> None:
    """`emit` takes LLVM's builder and the arguments; an array comes as a pointer to its data."""

    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, given: Any, _: object) -> Any:
            fits = len(given) == len(kinds) and all(map(isinstance, given, kinds, strict=True))
            return signature(result, *map(types.unliteral, given)) if fits else None

    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        def plain(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.Array):
                return context.make_array(kind)(context, builder, value).data
            is_float = isinstance(kind, types.Float)
            return context.cast(builder, value, kind, types.float32) if is_float else value

        emitted = emit(builder, *map(plain, call.args, values, strict=True))
        return context.get_dummy_value() if result is types.none else emitted

    infer_global(function)(Typing)
    lower_builtin(function, *kinds)(lower)


def _place(builder: Any, data: Any, start: Any) -> Any:
    vector = ir.VectorType(data.type.pointee, lanes.LANES)
    return builder.bitcast(builder.gep(data, [start]), vector.as_pointer())


def _load(builder: Any, data: Any, start: Any) -> Any:
    loaded = builder.load(_place(builder, data, start), align=1)
    return loaded if loaded.type == _VECTOR else builder.uitofp(loaded, _VECTOR)


def _store(builder: Any, data: Any, start: Any, vector: Any) -> None:
    builder.store(vector, _place(builder, data, start), align=1)


def _filled(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), value, _INDEX(0))
    return builder.shuffle_vector(first, first, _SHUFFLE(None))


def _intrinsic(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, f"{name}.v{lanes.LANES}f32")
    return builder.call(function, values, fastmath=_FLAGS)


def _total(builder: Any, vector: Any) -> Any:
    return _intrinsic(builder, "llvm.vector.reduce.fadd", _FLOAT, _FLOAT(0), vector)


def _arithmetic(instruction: str) -> Callable[..., Any]:
    def emit(builder: Any, *sides: Any) -> Any:
        vectors = (side if side.type == _VECTOR else _filled(builder, side) for side in sides)
        return getattr(builder, instruction)(*vectors, flags=_FLAGS)

    return emit


_define(lanes.load, _LANES, (types.Array, types.Integer), _load)
_define(lanes.store, types.none, (types.Array, types.Integer, _Lanes), _store)
_define(lanes.filled, _LANES, (types.Float,), _filled)
_define(lanes.total, types.float32, (_Lanes,), _total)
_define(abs, _LANES, (_Lanes,), lambda builder, v: _intrinsic(builder, "llvm.fabs", _VECTOR, v))
for _name in ("add", "sub", "mul"):
    for _sides in ((_Lanes, _Lanes), (types.Float, _Lanes)):
        _define(getattr(operator, _name), _LANES, _sides, _arithmetic(f"f{_name}"))
