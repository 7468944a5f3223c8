"""Write a transformer's layers as an ONNX graph, with its matrix products in 8 bits if asked."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

OPSET, IR_VERSION = 20, 9
CONTRIB = "com.microsoft"  # the domain of ONNX Runtime's own operators
# Processors without VNNI add two products in 16 bits, which larger weights would overflow.
LARGEST_WEIGHT = 64
LARGEST_INPUT = 127
TINY = 1e-12


class Graph:
    """Values are known by their names. Weights are addressed by their names in the checkpoint."""

    def __init__(
        self, weights: Mapping[str, np.ndarray], epsilon: float, quantised: bool, batched: bool
    ) -> None:
        self.weights, self.epsilon = weights, epsilon
        self.quantised, self.batched = quantised, batched
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Inputs are names, or else constants. Returns the name of the result."""
        from onnx.helper import make_node

        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"value{len(self._nodes)}"
        self._nodes.append(make_node(operator, names, [output], **attributes))
        return output

    def layer_norm(self, x: str, name: str) -> str:
        scale, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.add("LayerNormalization", x, scale, bias, epsilon=self.epsilon)

    def linear(self, x: str, names: Sequence[str], gain: Any = 1.0) -> list[str]:
        """Several dense layers on one input. `gain` multiplies their outputs."""
        layers = [
            (self.weights[f"{name}.weight"].T * gain, self.weights[f"{name}.bias"] * gain)
            for name in names
        ]
        if not self.quantised:
            return [self.add("Add", self.add("MatMul", x, weight), bias) for weight, bias in layers]
        if not self.batched:
            return [
                self.add("DynamicQuantizeMatMul", x, *_in_8_bits(weight), "", bias, domain=CONTRIB)
                for weight, bias in layers
            ]
        # Each token gets its own scale, so that no result depends on the rest of the batch.
        peak = self.add("Max", self.add("ReduceMax", self.add("Abs", x), [-1]), TINY)
        step, zero = 1 / LARGEST_INPUT, np.uint8(128)
        x = self.add("QuantizeLinear", self.add("Div", x, peak), step, zero)
        outputs = []
        for weight, bias in layers:
            levels, steps = _in_8_bits(weight)
            product = self.add("MatMulIntegerToFloat", x, levels, step, steps, zero, domain=CONTRIB)
            outputs.append(self.add("Add", self.add("Mul", product, peak), bias))
        return outputs

    def attention(self, x: str, names: Sequence[str], heads: int, bias: str = "") -> str:
        """`names` are the layers for queries, keys and values; `bias` is added to the logits."""
        optional = ("", "", bias) if bias else ()
        inputs = *self.linear(x, names), *optional
        return self.add("MultiHeadAttention", *inputs, num_heads=heads, domain=CONTRIB)

    def feed_forward(self, x: str, up: str, down: str, gain: Any = 1.0) -> str:
        return self.linear(self.add("Gelu", *self.linear(x, [up])), [down], gain)[0]

    def model(self, name: str, dtype: type, shape: Sequence[int | str], *outputs: str) -> bytes:
        """The serialised graph, whose one input has this name, type and shape."""
        from onnx import TensorProto, helper

        taken = helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape
        )
        given = [helper.make_tensor_value_info(each, TensorProto.FLOAT, None) for each in outputs]
        graph = helper.make_graph(self._nodes, "embedder", [taken], given, self._constants)
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(CONTRIB, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        return model.SerializeToString()

    def _constant(self, value: Any) -> str:
        from onnx.numpy_helper import from_array

        array = np.asarray(value)
        array = array.astype(np.float32, copy=False) if array.dtype.kind == "f" else array
        self._constants.append(from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name


def _in_8_bits(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers, and the size of a step for each output."""
    steps = np.abs(weight).max(axis=0).clip(TINY) / LARGEST_WEIGHT
    return np.rint(weight / steps).astype(np.int8), steps
