"""Lets tests that were written for a GPU run beside the software GPU: PyTorch's "cuda" becomes its CPU."""

import contextlib
import importlib
import importlib.util
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any
from unittest import mock

from ._aqlet import DeviceInfo


def start(info: DeviceInfo) -> Callable[[], None]:
    """Returns the function that ends it."""
    changes = contextlib.ExitStack()
    if importlib.util.find_spec("torch"):
        torch = importlib.import_module("torch")
        redirect_tensors(torch, changes)
        changes.enter_context(mock.patch.multiple(torch.cuda, **answers_for(info)))
    return changes.close


def answers_for(info: DeviceInfo) -> dict[str, Any]:
    # On ROCm, gfx942 has the capability (9, 4).
    processor = info.target.split(":")[0]
    major, minor = int(processor[3:-2]), int(processor[-2], 16)
    properties = SimpleNamespace(
        name=info.product,
        gcnArchName=info.target,
        major=major,
        minor=minor,
        total_memory=info.memory_bytes,
        multi_processor_count=info.compute_units,
    )
    answers = {
        "is_available": True,
        "device_count": 1,
        "current_device": 0,
        "get_device_capability": (major, minor),
        "get_device_name": info.product,
        "get_device_properties": properties,
        "is_bf16_supported": True,
        "is_current_stream_capturing": False,
        "set_device": None,
        "synchronize": None,
    }

    class OnDevice(contextlib.nullcontext[object]):
        pass

    def answering(answer: object) -> Callable[..., object]:
        return lambda *args, **options: answer

    return {"device": OnDevice, **{name: answering(answer) for name, answer in answers.items()}}


def redirect_tensors(torch: Any, changes: contextlib.ExitStack) -> None:
    def is_cuda(device: object) -> bool:
        return isinstance(device, str | torch.device) and str(device).split(":")[0] == "cuda"

    def call(function: Any, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
        if function == torch.Tensor.is_cuda.__get__:
            return True
        # A test may change one side of a transfer and compare it with the other, so each makes a copy.
        if function in (torch.Tensor.cuda, torch.Tensor.cpu):
            return args[0].clone()
        moves = function is torch.Tensor.to and len(args) > 1 and is_cuda(args[1])
        if moves:
            args = args[0], "cpu", *args[2:]
        if is_cuda(options.get("device")):
            options, moves = {**options, "device": "cpu"}, True
        result = function(*args, **options)
        return result.clone() if moves and args and result is args[0] else result

    class CudaIsCpu(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
        def __torch_function__(self, function: Any, types: Any, args: Any = (), options: Any = None) -> Any:
            return call(function, args, options or {})

    # PyTorch turns the mode off inside backward(), where a custom function launches its kernels.
    backward = torch.autograd.function.BackwardCFunction
    apply = backward.apply

    def apply_in_mode(*args: object) -> object:
        with CudaIsCpu():
            return apply(*args)

    changes.enter_context(CudaIsCpu())
    changes.enter_context(mock.patch.object(backward, "apply", apply_in_mode))
