import numpy as np
import pytest
from scipy import ndimage


@pytest.fixture(scope="session")
def speckle():
    """Rayleigh amplitudes for an array of parameters, correlated by `spread`."""

    def make(truth, spread=None, seed=0):
        field = np.random.default_rng(seed).normal(size=(2, *truth.shape))
        if spread:
            field = ndimage.gaussian_filter(field, spread, axes=(-2, -1), mode="wrap")
        return (truth * np.hypot(*field / field.std())).astype(np.float32)

    return make


@pytest.fixture(scope="session")
def display():
    """An 8-bit log display, whose white is an amplitude of 500."""

    def compress(amplitude, decibels=60):
        grey = 255 * (1 + 20 * np.log10(amplitude / 500) / decibels)
        return np.rint(grey).clip(0, 255).astype(np.uint8)

    return compress


@pytest.fixture(scope="session")
def distance():
    rows, cols = np.indices((200, 250))
    return np.hypot(rows - 110, cols - 125)


@pytest.fixture(scope="session")
def ring(distance):
    return np.select([distance < 30, distance < 50], [10.0, 100.0], 30.0)


@pytest.fixture(scope="session")
def fan():
    rows, cols = np.indices((200, 250))
    down, across = rows - 8, cols - 125
    return (np.abs(across) < 0.9 * down) & (np.hypot(down, across) < 170)


@pytest.fixture(scope="session")
def screen(speckle, display, ring, fan):
    """A scanner's screen: a sector, text, a grey bar and an ECG trace."""
    frames = display(speckle(np.array([ring] * 6), (0.8, 1.2))) * fan
    frames[:, 10:40:4, 5:50] = 255
    frames[:, 20:70, 235:243] = np.linspace(255, 30, 50)[:, np.newaxis]
    cols = np.arange(10, 240)
    for index, frame in enumerate(frames):
        frame[(190 + 5 * np.sin(cols / 7 + index)).astype(int), cols] = 220
    frames.flags.writeable = False
    return frames
