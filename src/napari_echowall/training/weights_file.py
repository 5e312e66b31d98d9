"""Between a network in PyTorch and its ONNX file.

The file convolves in 8-bit integers, which is three times as fast as floats.
"""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnxruntime import quantization

from ..core.evidence.network import AXES
from ..core.evidence.window import INPUT_SIZE
from ..io.atomic import writing
from .fitting import Source, next_batch
from .unet import UNet

_CALIBRATION_BATCHES = 2
# The maps' 256 levels span log odds up to this, to be fine where the walls are.
_SUREST = 12


class _Calibration(quantization.CalibrationDataReader):
    """The windows from which each layer's range of values is measured."""

    def __init__(self, sources: Sequence[Source], closed: bool) -> None:
        rng = np.random.default_rng(0)
        torch.manual_seed(0)
        self._inputs = (
            {"windows": window[np.newaxis]}
            for _ in range(_CALIBRATION_BATCHES)
            for window in next_batch(sources, closed, rng).windows.numpy()
        )

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._inputs, None)


def save_weights(
    model: UNet, path: Path, sources: Sequence[Source], closed: bool, terms: str
) -> None:
    """Write a network, quantised for pictures like those that it was trained on."""
    file = _exported(model)
    helper.set_model_props(file, {"axis": AXES[closed], "terms": terms})
    kinds = [node.op_type for node in file.graph.node]
    body = file.graph.node[kinds.index("Conv") :]
    maps = next(node for node in reversed(body) if node.op_type == "Conv").output[0]
    limits = {"rmin": np.float32(-_SUREST), "rmax": np.float32(_SUREST)}
    with writing(path, overwrite=True) as temporary:
        quantization.quant_pre_process(
            file, temporary, skip_optimization=True, skip_symbolic_shape=True
        )
        quantization.quantize_static(
            temporary,
            temporary,
            _Calibration(sources, closed),
            nodes_to_quantize=[
                node.name
                for node in body
                if node.op_type in ("Conv", "Add", "Relu", "Resize")
            ],
            per_channel=True,
            # Products of full 8-bit filters overflow on processors without VNNI.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            extra_options={"TensorQuantOverrides": {maps: [limits]}},
        )


def _exported(model: UNet) -> onnx.ModelProto:
    model = model.fold_norms().to(memory_format=torch.contiguous_format)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            model,
            (torch.ones(1, 1, INPUT_SIZE, INPUT_SIZE),),
            input_names=["windows"],
            output_names=["regions", "traits"],
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    file = program.model_proto
    graph = file.graph
    # The exporter's notes hold stack traces, with the paths of whoever trained.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]
    del graph.value_info[:]
    return file


def load_weights(path: Path) -> UNet:
    """Read a file of `save_weights`, for further training."""
    # A lab may still have files that hold floats, in half precision.
    stored = {
        array.name.removesuffix(".half"): numpy_helper.to_array(array)
        for array in onnx.load(path).graph.initializer
    }
    for name in [name for name in stored if name.endswith("_quantized")]:
        plain = name.removesuffix("_quantized")
        scale = stored.get(f"{plain}_scale", stored.get(f"{name}_scale"))
        stored[plain] = (stored[name].T * scale).T
    model = UNet().fold_norms()
    model.load_state_dict(
        {name: torch.tensor(stored[name]) for name in model.state_dict()}
    )
    return model
