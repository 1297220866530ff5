"""Named tuples as pointers. Numba would copy all their fields into each call, which is slow to compile."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_getattr_generic, models, register_model


class Reference(types.Type):
    def __init__(self, instance_class: Any, parts: list[Any]) -> None:
        self.instance_class = instance_class
        self.parts = dict(zip(instance_class._fields, parts, strict=True))
        super().__init__(f"{instance_class.__name__}{parts}")


@register_model(Reference)
class _Pointer(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: Reference) -> None:
        parts = [manager.lookup(part).get_value_type() for part in reference.parts.values()]
        super().__init__(manager, reference, ir.LiteralStructType(parts).as_pointer())


@infer_getattr
class _TypeOfPart(AttributeTemplate):
    key = Reference

    def generic_resolve(self, reference: Reference, name: str) -> Any:
        return reference.parts.get(name)


@lower_getattr_generic(Reference)
def _load_part(context: Any, builder: Any, reference: Reference, pointer: Any, name: str) -> Any:
    return builder.load(cgutils.gep_inbounds(builder, pointer, 0, list(reference.parts).index(name)))
