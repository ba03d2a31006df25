"""Choosing where the network is trained, and in what precision."""

import warnings
from typing import NamedTuple

import torch
from torch.nn import functional

from connectgen.core.errors import Argument, UsageError, log


class Device(NamedTuple):
    """A PyTorch device, and whether to compute in bfloat16 on it.

    bfloat16 is far quicker than float32 where the hardware has it, and far slower elsewhere.
    """

    name: str
    has_bfloat16: bool


def choose_device(wanted: str | None) -> Device:
    """Return the device that is `wanted`. By default that is a GPU that works, or the CPU."""
    if wanted not in (None, "cpu", "cuda"):
        raise UsageError(Argument("device"), f" takes cpu or cuda, not {wanted!r}")
    if wanted != "cpu" and torch.cuda.is_available():
        fault = _gpu_fault()
        if not fault:
            return Device("cuda", torch.cuda.is_bf16_supported(including_emulation=False))
        if wanted == "cuda":
            raise UsageError(Argument("device", "cuda"), f": {fault}")
        log.warning("%s, so training uses the CPU", fault)
    elif wanted == "cuda":
        raise UsageError(
            Argument("device", "cuda"), " needs a GPU, and a build of PyTorch that finds it"
        )
    return Device("cpu", bool(torch.cpu.get_capabilities().get("avx512_bf16")))


def _gpu_fault() -> str | None:
    """Run one small convolution on the GPU, and return why it failed, if it did.

    PyTorch calls a card available even if this build has no code for it.
    """
    try:
        with warnings.catch_warnings(action="ignore"):  # its own, on such a card, run to pages
            ones = torch.ones((1, 1, 3, 3), device="cuda")
            functional.conv2d(ones, ones).item()
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        return f"PyTorch {torch.__version__} cannot use the GPU ({cause})"
    return None
