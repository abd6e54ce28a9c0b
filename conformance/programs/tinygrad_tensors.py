"""Kernels that tinygrad generates, checked against NumPy."""

import numpy as np
from tinygrad import Tensor

A, B = np.random.default_rng(1).standard_normal((2, 16, 16), dtype=np.float32)


def check(tensor: Tensor, expected: np.ndarray) -> None:
    assert tensor.device == "CL"
    np.testing.assert_allclose(tensor.numpy(), expected, atol=1e-4)


def test_elementwise() -> None:
    check((Tensor(A) * 2 + Tensor(B)).relu(), np.maximum(A * 2 + B, 0))


def test_matmul() -> None:
    check(Tensor(A) @ Tensor(B), A @ B)


def test_softmax() -> None:
    check(Tensor(A).softmax(), np.exp(A) / np.exp(A).sum(axis=1, keepdims=True))


def test_gradient() -> None:
    weights = Tensor(A)
    (gradient,) = (weights * weights).sum().gradient(weights)
    check(gradient, 2 * A)
