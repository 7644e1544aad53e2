"""From the kernels' Python to machine code, through Numba and LLVM."""

from typing import Any

import numba
from llvmlite import binding, ir
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_getattr_generic, models, register_model

from veracity.nn.kernels import fcnn, lstm
from veracity.nn.kernels.epochs import run_epochs
from veracity.nn.kernels.simd import OPTIONS
from veracity.nn.kernels.target import ENTRY, target_machine


class _Arrays(types.Type):
    """A named tuple of arrays, passed as the address of its `loader.describe`."""

    def __init__(self, fields: dict[str, tuple[str, int]]) -> None:
        super().__init__(name=next(iter(fields)) + "_and_others")
        self.fields = {
            name: types.Array(getattr(types, kind), axes, "C" if axes == 1 else "A")
            for name, (kind, axes) in fields.items()
        }


register_model(_Arrays)(models.OpaqueModel)


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Arrays

    def generic_resolve(self, arrays: _Arrays, name: str) -> Any:  # type: ignore[override]
        return arrays.fields.get(name)


@lower_getattr_generic(_Arrays)
def _read_field(context: Any, builder: Any, arrays: _Arrays, address: Any, name: str) -> Any:
    layout = ir.LiteralStructType([context.get_value_type(kind) for kind in arrays.fields.values()])
    place = [ir.IntType(32)(index) for index in (0, list(arrays.fields).index(name))]
    return builder.load(builder.gep(builder.bitcast(address, layout.as_pointer()), place))


def compile_network(network: str, arguments: list[dict[str, tuple[str, int]]]) -> bytes:
    """An object file whose one function is `ENTRY`."""
    run_batch = {"fcnn": fcnn.run_batch, "lstm": lstm.run_batch}[network]
    signature = types.void(*map(_Arrays, arguments), *[types.int64] * 4)
    options: dict[str, Any] = OPTIONS | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(signature, **options)(run_epochs(run_batch))
    module = binding.parse_assembly(compiled.inspect_llvm(signature.args))
    for each in (*module.functions, *module.global_variables):
        if each.name == compiled.overloads[signature.args].fndesc.mangled_name:
            each.name = ENTRY
        elif not each.is_declaration:
            each.linkage = "internal"
    machine = target_machine()
    tuning = binding.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_unrolling = tuning.loop_vectorization = tuning.slp_vectorization = False  # they only cost time here
    passes = binding.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    calls = [each.name for each in module.functions if each.is_declaration and not each.name.startswith("llvm.")]
    if calls:
        raise RuntimeError(f"a kernel must call no library, but {network} needs {calls}")
    return machine.emit_object(module)
