"""OpenCV's OpenCL path (`UMat`), checked against its CPU path."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

IMAGE = np.random.default_rng(1).integers(0, 256, (48, 64, 3), dtype=np.uint8)


def check(operation: Callable[[Any], Any], image: Any = IMAGE) -> None:
    assert cv2.ocl.useOpenCL()
    on_device = operation(cv2.UMat(image)).get()
    # The two paths may round differently.
    np.testing.assert_allclose(on_device.astype(float), operation(image).astype(float), atol=1)


def test_add() -> None:
    check(lambda image: cv2.add(image, image))


def test_grey() -> None:
    check(lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))


def test_resize() -> None:
    check(lambda image: cv2.resize(image, (40, 30)))


def test_sobel() -> None:
    check(lambda image: cv2.Sobel(image, cv2.CV_16S, 1, 0))


def test_transpose() -> None:
    check(cv2.transpose)
