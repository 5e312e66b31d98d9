"""A weights file, run by ONNX Runtime."""

import dataclasses
import hashlib
import os
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import EchowallError

REGIONS = ("endo", "epi", "atrium")
"""A network's maps: inside the endocardium, the epicardium and the left atrium."""
TRAITS = ("ventricle", "a4c", "a2c", "mirrored")
"""What it says of a whole window. Mirrored means with the septum on the right."""
NO_NETWORK = "none"
PACKAGED = {
    False: Path(__file__).with_name("long_axis.onnx"),
    True: Path(__file__).with_name("short_axis.onnx"),
}
"""The packaged weights, by whether their walls are closed."""
AXES = {False: "long axis", True: "short axis"}

_LARGEST_FILE = 64 << 20


@dataclasses.dataclass(frozen=True, eq=False)
class Network:
    """Loaded weights.

    Attributes
    ----------
    closed : bool
        True for a short axis's rings, and False for a long axis.
    terms : str
        The licence and credit that the weights carry.
    name : str
        What a track records: the kind, the start of the file's SHA-256, and `terms`.
    """

    closed: bool
    terms: str
    name: str
    path: Path
    session: Any

    def run(self, picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the logits of `REGIONS` and of `TRAITS` for one window's picture."""
        pixels = np.ascontiguousarray(picture[np.newaxis, np.newaxis], np.float32)
        regions, traits = self.session.run(None, {"windows": pixels})
        return regions[0], traits[0]


def networks_for(weights: str | None) -> list[Network]:
    """Return what a `weights` setting offers: both packaged networks, one, or none."""
    if weights is None:
        return [_packaged(closed) for closed in PACKAGED]
    return [] if weights.lower() == NO_NETWORK else [load_network(weights)]


def network_for(weights: str | None, closed: bool) -> Network | None:
    """Return the network that `weights` gives for a view, refusing the other view's."""
    if weights is None:
        return _packaged(closed)
    network = next(iter(networks_for(weights)), None)
    if network and network.closed != closed:
        raise EchowallError(
            f"The weights {Path(weights).name} are for a {AXES[network.closed]}, and "
            f"this is a {AXES[closed]}. Give weights for it, or leave them out."
        )
    return network


@cache
def _packaged(closed: bool) -> Network:
    return load_network(PACKAGED[closed])


def load_network(path: str | Path) -> Network:
    """Load a file that `echowall train` wrote."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise EchowallError(
            f"There is no weights file {path}. Give a file that echowall train wrote, "
            f'or "{NO_NETWORK}".'
        )
    status = path.stat()
    return _load(path.resolve(), status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=8)
def _load(path: Path, size: int, modified: int) -> Network:
    # Without this, the import itself queues a report to Microsoft with a device's id.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime
    from onnxruntime.capi import onnxruntime_pybind11_state as errors

    refusal = EchowallError(
        f"{path.name} holds no Echowall weights. Give a file that echowall train wrote."
    )
    if size > _LARGEST_FILE:
        raise refusal
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Frames go to threads of ours, so that results do not depend on their number.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    content = path.read_bytes()
    try:
        session = onnxruntime.InferenceSession(
            content, options, providers=["CPUExecutionProvider"]
        )
    except (errors.Fail, errors.InvalidArgument, errors.InvalidProtobuf) as error:
        raise refusal from error
    facts = session.get_modelmeta().custom_metadata_map
    if facts.get("axis") not in AXES.values() or "terms" not in facts:
        raise refusal
    digest = hashlib.sha256(content).hexdigest()[:8]
    name = f"{facts['axis']} {digest} ({facts['terms']})"
    return Network(facts["axis"] == AXES[True], facts["terms"], name, path, session)
