"""Linear models as ONNX graphs."""

import json
from os import PathLike

import numpy as np

from novikoff.base.arrays import Labels
from novikoff.base.atomic import replacing
from novikoff.base.errors import InputError, require_extra
from novikoff.linear.probabilities import for_each_class
from novikoff.training.model import Model

_OPSET = 17
_IR_VERSION = 8
_MOST_NAMES = 2**21


def write_onnx(model: Model, path: str | PathLike[str], single: bool = False) -> None:
    """Input `X`; outputs `label`, `scores` and any `probabilities`. The arithmetic is in double precision."""
    if not model.learner.is_linear:
        raise InputError("Only linear models can be exported; a kernel or voted model has no single weight vector.")
    require_extra("onnx", "onnx")
    import onnx
    from onnx import TensorProto, helper, numpy_helper

    node = helper.make_node
    linear = model.linear
    vectors = len(linear.bias)
    constants = {"weights": linear.weights.T, "bias": linear.bias, "classes": _class_tensor(model.classes)}
    nodes = [
        node("Cast", ["X"], ["rows"], to=TensorProto.DOUBLE),
        node("MatMul", ["rows", "weights"], ["products"]),
        node("Add", ["products", "bias"], ["scores"]),
    ]
    if vectors > 1:
        nodes.append(node("ArgMax", ["scores"], ["winner"], axis=1, keepdims=0))
    else:
        constants |= {"zero": np.zeros(1), "last_axis": np.array([1], np.int64)}
        nodes += [
            node("GreaterOrEqual" if linear.class_at_zero == 1 else "Greater", ["scores", "zero"], ["positive"]),
            node("Cast", ["positive"], ["column"], to=TensorProto.INT64),
            node("Squeeze", ["column", "last_axis"], ["winner"]),
        ]
    nodes.append(node("Gather", ["classes", "winner"], ["label"]))
    widths = {"scores": vectors}
    if model.calibration is not None:
        constants["slopes"] = for_each_class(model.calibration.slope * np.eye(vectors))
        constants["offsets"] = for_each_class(model.calibration.offsets[None])
        nodes += [
            node("MatMul", ["scores", "slopes"], ["sloped"]),
            node("Add", ["sloped", "offsets"], ["logits"]),
            node("Softmax", ["logits"], ["probabilities"], axis=1),
        ]
        widths["probabilities"] = len(model.classes)

    tensors = {name: numpy_helper.from_array(value, name) for name, value in constants.items()}
    describe = helper.make_tensor_value_info
    rows = describe("X", TensorProto.FLOAT if single else TensorProto.DOUBLE, ["rows", model.width])
    outputs = [describe("label", tensors["classes"].data_type, ["rows"])]
    outputs += [describe(name, TensorProto.DOUBLE, ["rows", width]) for name, width in widths.items()]
    graph = helper.make_graph(nodes, "perceptron", [rows], outputs, list(tensors.values()))
    opsets = [helper.make_opsetid("", _OPSET)]
    exported = helper.make_model(graph, producer_name="novikoff", opset_imports=opsets, ir_version=_IR_VERSION)
    names = {"classes": model.classes.tolist()}
    if model.width <= _MOST_NAMES:
        names["feature_names"] = model.names_of(np.arange(model.width))
    helper.set_model_props(exported, {key: json.dumps(value, ensure_ascii=False) for key, value in names.items()})
    onnx.checker.check_model(exported)
    with replacing(path) as draft:
        draft.write_bytes(exported.SerializeToString())


def _class_tensor(classes: Labels) -> Labels:
    number_type = {"i": np.int64, "u": np.int64, "f": np.float64, "b": bool}.get(classes.dtype.kind)
    return classes.astype(str).astype(object) if number_type is None else classes.astype(number_type)
