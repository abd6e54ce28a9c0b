"""LiteRT opens `libOpenCL.so`, asks it for a GPU, and moves tensors there and back."""

import ctypes
from array import array
from ctypes import byref, c_int32, c_size_t, c_uint32, c_void_p
from functools import cache
from importlib.resources import files

LITERT = ctypes.CDLL(str(files("ai_edge_litert") / "libLiteRt.so"))
OK, FLOAT32, LOCK_TO_READ, LOCK_TO_WRITE = 0, 1, 0, 1


class RankedTensorType(ctypes.Structure):
    _fields_ = (
        ("element_type", c_int32),
        ("rank", c_uint32),
        ("dimensions", c_int32 * 8),
        ("strides", c_uint32 * 8),
    )


@cache
def gpu_environment() -> c_void_p:
    environment = c_void_p()
    assert LITERT.LiteRtCreateEnvironment(0, None, byref(environment)) == OK
    assert LITERT.LiteRtGpuEnvironmentCreate(environment, 0, None) == OK
    return environment


def round_trip(buffer_type: int) -> None:
    tensor_type = RankedTensorType(FLOAT32, 4, (1, 4, 8, 4))
    # Small whole numbers survive the half-precision buffer types exactly.
    sent = array("f", range(4 * 8 * 4)).tobytes()
    buffer, host = c_void_p(), c_void_p()
    created = LITERT.LiteRtCreateManagedTensorBuffer(
        gpu_environment(), buffer_type, byref(tensor_type), c_size_t(len(sent)), byref(buffer)
    )
    assert created == OK
    assert LITERT.LiteRtLockTensorBuffer(buffer, byref(host), LOCK_TO_WRITE) == OK
    ctypes.memmove(host, sent, len(sent))
    assert LITERT.LiteRtUnlockTensorBuffer(buffer) == OK
    for _ in range(2):
        assert LITERT.LiteRtLockTensorBuffer(buffer, byref(host), LOCK_TO_READ) == OK
        assert ctypes.string_at(host, len(sent)) == sent
        # LiteRT keeps its host copy: wipe it, so that the second answer must be the device's.
        ctypes.memset(host, 0, len(sent))
        assert LITERT.LiteRtUnlockTensorBuffer(buffer) == OK
    LITERT.LiteRtDestroyTensorBuffer(buffer)


def test_buffer() -> None:
    round_trip(10)


def test_half_buffer() -> None:
    round_trip(11)


def test_texture() -> None:
    round_trip(12)


def test_half_texture() -> None:
    round_trip(13)


def test_packed_buffer() -> None:
    round_trip(14)


def test_image_buffer() -> None:
    round_trip(15)


def test_half_image_buffer() -> None:
    round_trip(16)
