"""ONNX Runtime sessions, and the choice of device."""

import ctypes
import os
import sys
from importlib.util import find_spec
from pathlib import Path

from hvtag.bundle import Device
from hvtag.errors import ModelError

# ONNX Runtime reads this while it is imported. Corpora are confidential, so it is not optional.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime
from onnxruntime import InferenceSession

onnxruntime.disable_telemetry_events()  # in case the caller imported it first

RUNTIME_VERSION: str = onnxruntime.__version__
ERRORS_ONLY = 3
FATAL_ONLY = 4


def has_nvidia_gpu() -> bool:
    """Ask the driver, which is far quicker than letting a CUDA session fail."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return bool(driver.cuInit(0) == 0)


def open_session(graph: Path, device: Device) -> InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = ERRORS_ONLY
    # Threads each take whole batches: that keeps cores busier than sharing out one product.
    options.intra_op_num_threads = 1
    # Memory plans are kept per input shape, and our shapes seldom repeat.
    options.enable_mem_pattern = False
    if device == "cpu":
        # GELU through tanh is within 0.001 of the exact one, and far below int8's rounding.
        options.add_session_config_entry("optimization.enable_gelu_approximation", "1")
        # On a CPU this fused kernel is several times slower than the operations it replaces.
        slow = ["SkipLayerNormFusion"]
        return InferenceSession(
            graph, options, providers=["CPUExecutionProvider"], disabled_optimizers=slow
        )
    if not has_nvidia_gpu():
        raise _no_cuda("no NVIDIA driver with a GPU was found")
    if "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
        raise _no_cuda(
            "this ONNX Runtime has no CUDA support. If both onnxruntime and onnxruntime-gpu are "
            "installed, uninstall both, then install onnxruntime-gpu"
        )
    if find_spec("nvidia"):
        onnxruntime.preload_dlls()
    # TF32 would let a score depend on the kernel chosen for its batch.
    providers = [("CUDAExecutionProvider", {"use_tf32": 0})]
    onnxruntime.set_default_logger_severity(FATAL_ONLY)
    try:
        session = InferenceSession(graph, options, providers=providers, enable_fallback=False)
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise _no_cuda(str(error)) from error
    # Without its libraries, ONNX Runtime only warns and runs on the CPU.
    if "CUDAExecutionProvider" not in session.get_providers():
        raise _no_cuda("the CUDA libraries did not load; install hvtag's [gpu] extra")
    return session


def _no_cuda(reason: str) -> ModelError:
    return ModelError(f"CUDA cannot be used: {reason}")
