"""Teach Numba the types of vectors and references."""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate


class Vector(types.Type):  # type: ignore[misc]
    """The Numba type of ``width`` numbers of one ``dtype``."""

    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Vector({dtype}, {width})")


@extending.register_model(Vector)
class _VectorModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Vector) -> None:
        item = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(item, kind.width))


class Reference(types.Type):  # type: ignore[misc]
    """The Numba type of the address of a named tuple."""

    def __init__(self, target: Any) -> None:
        self.target, self.instance_class = target, target.instance_class
        super().__init__(f"Reference({target})")


@extending.register_model(Reference)
class _ReferenceModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Reference) -> None:
        super().__init__(manager, kind, cgutils.voidptr_t)


@extending.infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> Any:
        field = kind.target[kind.target.fields.index(name)]
        return Reference(field) if isinstance(field, types.BaseNamedTuple) else field


@extending.lower_getattr_generic(Reference)  # type: ignore[untyped-decorator]
def _read_field(context: Any, builder: Any, kind: Reference, address: Any, name: str) -> Any:
    index = kind.target.fields.index(name)
    whole = builder.bitcast(address, context.get_value_type(kind.target).as_pointer())
    field = cgutils.gep_inbounds(builder, whole, 0, index)
    if isinstance(kind.target[index], types.BaseNamedTuple):
        return builder.bitcast(field, cgutils.voidptr_t)
    value = builder.load(field)
    value.set_metadata("invariant.load", builder.module.add_metadata([]))  # so loops may hoist it
    return value
