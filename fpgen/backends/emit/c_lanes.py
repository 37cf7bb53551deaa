"""The C parameters of the functions that `lanes` adds."""

from fpgen.contract.kernels import Argument
from fpgen.contract.lanes import LaneKernel
from fpgen.contract.manifest import Manifest


def lane_parameters(manifest: Manifest, ending: str = "") -> dict[str, str]:
    """By function. An ending keeps a user's names apart from those that a definition needs."""

    def of_kernel(kernel: LaneKernel, argument: Argument) -> str:
        if not argument.elements:
            return f"unsigned {argument.name}{ending}"
        is_one_x8 = argument.elements == 1 and not kernel.is_ordinary(argument)
        return _const(argument) + (f"{manifest.name}_x8 " if is_one_x8 else "void *") + argument.name + ending

    def of_many(argument: Argument) -> str:
        return _const(argument) + ("void *" if argument.elements else "unsigned *") + argument.name + ending

    kernels = manifest.lane_kernels
    return {
        name: ", ".join(of_kernel(kernel, argument) for argument in kernel.signature.arguments)
        for name, kernel in kernels.items()
    } | {
        f"{name}_many": ", ".join([*map(of_many, signature.arguments), "size_t count"])
        for name, signature in manifest.batched.items()
    }


def _const(argument: Argument) -> str:
    return "" if argument.written else "const "
