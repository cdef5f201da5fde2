"""Load the shipped networks."""

from functools import cache

import onnxruntime

from earmark.resources import MODELS


@cache
def network(name: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a second core does more for the decoder
    options.enable_cpu_mem_arena = name == "listening"  # the others' inputs vary in size, and an arena only grows
    return onnxruntime.InferenceSession(MODELS / f"{name}.onnx", options, providers=["CPUExecutionProvider"])
