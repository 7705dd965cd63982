"""Pass named tuples between helpers by address.

Numba passes a tuple as all its fields, and an array as seven more, so a nest of them takes hundreds
of arguments: slow to call, and several times slower to compile. A kernel with such arguments calls
`refer` on them first. A reference reads like the tuple, but cannot be unpacked.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate

from firth.kernels.compiler.intrinsics import intrinsic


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


@intrinsic
def refer(_: Any, value: Any) -> Any:
    """Return a reference to a copy of a named tuple. Call it once, at the top of a kernel."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        copy = builder.bitcast(cgutils.alloca_once_value(builder, arguments[0]), cgutils.voidptr_t)
        # Empty assembly hides the address, so that no invariant load moves above the copying.
        hide = ir.FunctionType(copy.type, [copy.type])
        return builder.asm(hide, "", "=r,0,~{memory}", [copy], side_effect=True)

    return Reference(value)(value), generate
