"""LiteRT-LM's own OpenCL delegate runs a fully connected layer with 8-bit weights, checked against NumPy.

On a device that is named Xclipse and has integer dot products, its generator writes the invalid kernel
that stops the Galaxy S26.
"""

import ctypes
import os
from ctypes import c_char_p, c_size_t, c_void_p
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

LIBRARY = ctypes.CDLL(os.environ["LITERT_LM"])

ROWS, INPUTS, OUTPUTS, SCALE = 128, 256, 512, 0.01
RANDOM = np.random.default_rng(1)
WEIGHTS = RANDOM.integers(-127, 128, (OUTPUTS, INPUTS), dtype=np.int8)
GIVEN = RANDOM.uniform(-1, 1, (ROWS, INPUTS)).astype(np.float32)

# Bytes of the delegate's options, which no header describes, and the values of the first.
PRECISION, SHARES_CONSTANTS, ALLOWS_8_BITS = 0x00, 0x10, 0x30
HALF, FLOAT = 1, 2


def filled(kind: Any, **fields: Any) -> Any:
    table = kind()
    vars(table).update(fields)
    return table


def model() -> bytes:
    scales = filled(schema.QuantizationParametersT, scale=[SCALE] * OUTPUTS, zeroPoint=[0] * OUTPUTS)
    weights = {"type": schema.TensorType.INT8, "buffer": 1, "quantization": scales}
    tensors = [
        filled(schema.TensorT, name="given", shape=[1, ROWS, INPUTS]),
        filled(schema.TensorT, name="weights", shape=[OUTPUTS, INPUTS], **weights),
        filled(schema.TensorT, name="result", shape=[1, ROWS, OUTPUTS]),
    ]
    layer = filled(
        schema.OperatorT,
        inputs=[0, 1, -1],
        outputs=[2],
        builtinOptionsType=schema.BuiltinOptions.FullyConnectedOptions,
        builtinOptions=filled(schema.FullyConnectedOptionsT, keepNumDims=True),
    )
    code = schema.BuiltinOperator.FULLY_CONNECTED
    whole = filled(
        schema.ModelT,
        version=3,
        operatorCodes=[filled(schema.OperatorCodeT, builtinCode=code, deprecatedBuiltinCode=code)],
        subgraphs=[filled(schema.SubGraphT, tensors=tensors, inputs=[0], outputs=[2], operators=[layer])],
        buffers=[schema.BufferT(), filled(schema.BufferT, data=WEIGHTS.view(np.uint8).ravel())],
    )
    builder = flatbuffers.Builder()
    builder.Finish(whole.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def make(function: str, *arguments: Any) -> c_void_p:
    made = ctypes.CFUNCTYPE(c_void_p, *map(type, arguments))((function, LIBRARY))(*arguments)
    assert made, f"{function} failed"
    return c_void_p(made)


def delegate(settings: dict[int, int]) -> c_void_p:
    # This C++ function's `unique_ptr` is passed as a plain pointer, and the delegate takes it over.
    options = make("_ZN6tflite8ml_drift34MlDriftClDelegateDefaultOptionsPtrEv")
    for offset, value in settings.items():
        ctypes.cast(options, ctypes.POINTER(ctypes.c_uint8))[offset] = value
    return make("TfLiteCreateMlDriftClDelegate", options)


def check(precision: int, eight_bits: bool) -> None:
    settings = {PRECISION: precision, SHARES_CONSTANTS: eight_bits, ALLOWS_8_BITS: eight_bits}
    options, flat = make("TfLiteInterpreterOptionsCreate"), model()
    LIBRARY.TfLiteInterpreterOptionsAddDelegate(options, delegate(settings))
    # There is no interpreter if the delegate cannot build its kernels.
    interpreter = make(
        "TfLiteInterpreterCreate", make("TfLiteModelCreate", c_char_p(flat), c_size_t(len(flat))), options
    )
    assert LIBRARY.TfLiteInterpreterAllocateTensors(interpreter) == 0
    given = make("TfLiteInterpreterGetInputTensor", interpreter, c_size_t(0))
    assert LIBRARY.TfLiteTensorCopyFromBuffer(given, GIVEN.tobytes(), c_size_t(GIVEN.nbytes)) == 0
    assert LIBRARY.TfLiteInterpreterInvoke(interpreter) == 0
    output = make("TfLiteInterpreterGetOutputTensor", interpreter, c_size_t(0))
    result = np.zeros((ROWS, OUTPUTS), np.float32)
    assert (
        LIBRARY.TfLiteTensorCopyToBuffer(output, c_void_p(result.ctypes.data), c_size_t(result.nbytes)) == 0
    )

    right = GIVEN.astype(float) @ (WEIGHTS.T * SCALE)
    error = np.linalg.norm(result - right) / np.linalg.norm(right)
    print(f"relative error {error:.2g}")
    # Rounding the input to 8 bits, or the sums to halves, costs about a hundredth.
    assert error < (0.02 if eight_bits or precision == HALF else 1e-5)


def test_floats() -> None:
    check(FLOAT, eight_bits=False)


def test_floats_in_8_bits() -> None:
    check(FLOAT, eight_bits=True)


def test_halves_in_8_bits() -> None:
    check(HALF, eight_bits=True)
