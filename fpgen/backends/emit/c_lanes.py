"""The C parameters of the `_many` functions, and of those that `lanes` adds."""

from fpgen.backends.emit.c_prototypes import ending_of
from fpgen.contract.kernels import Argument, Signature
from fpgen.contract.lanes import LaneKernel
from fpgen.contract.manifest import Manifest


def lane_parameters(manifest: Manifest, is_definition: bool = False) -> dict[str, str]:
    """By function. A definition keeps even built-in names apart from those that it needs."""

    def named(signature: Signature, argument: Argument) -> str:
        return argument.name + ("_" if is_definition else ending_of(signature))

    def of_kernel(kernel: LaneKernel, argument: Argument) -> str:
        if not argument.elements:
            return f"unsigned {named(kernel.signature, argument)}"
        is_one_x8 = argument.elements == 1 and not kernel.is_ordinary(argument)
        return (
            _const(argument) + (f"{manifest.name}_x8 " if is_one_x8 else "void *") + named(kernel.signature, argument)
        )

    def of_many(signature: Signature, argument: Argument) -> str:
        return _const(argument) + ("void *" if argument.elements else "unsigned *") + named(signature, argument)

    kernels = manifest.lane_kernels
    return {
        name: ", ".join(of_kernel(kernel, argument) for argument in kernel.signature.arguments)
        for name, kernel in kernels.items()
    } | {
        f"{name}_many": ", ".join([*(of_many(signature, one) for one in signature.arguments), "size_t count"])
        for name, signature in manifest.batched.items()
    }


def _const(argument: Argument) -> str:
    return "" if argument.written else "const "
