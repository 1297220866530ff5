"""Linear models as ONNX graphs."""

from os import PathLike

import numpy as np

from novikoff.errors import InputError, require_extra
from novikoff.model import Model
from novikoff.storage.atomic import replacing

_OPSET, _IR_VERSION = 17, 8


def write_onnx(model: Model, path: str | PathLike[str], single: bool = False) -> None:
    """Input `X` (rows × features); outputs `label` and `scores`. The arithmetic is in double precision."""
    if not model.learner.is_linear:
        raise InputError("Only linear models can be exported; a kernel or voted model has no single weight vector.")
    require_extra("onnx", "onnx")
    import onnx
    from onnx import TensorProto, helper, numpy_helper

    kind = model.classes.dtype.kind
    classes = model.classes.astype({"i": np.int64, "u": np.int64, "f": np.float64, "b": bool}.get(kind, str))
    linear, node = model.linear, helper.make_node
    constants = {
        "weights": linear.weights.T,
        "bias": linear.bias,
        "classes": classes.astype(object) if kind in "UO" else classes,
    }
    nodes = [
        node("Cast", ["X"], ["rows"], to=TensorProto.DOUBLE),
        node("MatMul", ["rows", "weights"], ["products"]),
        node("Add", ["products", "bias"], ["scores"]),
    ]
    if len(linear.bias) > 1:
        nodes.append(node("ArgMax", ["scores"], ["winner"], axis=1, keepdims=0))
    else:
        constants |= {"zero": np.zeros(1), "last_axis": np.array([1], np.int64)}
        nodes += [
            node("GreaterOrEqual" if linear.class_at_zero == 1 else "Greater", ["scores", "zero"], ["positive"]),
            node("Cast", ["positive"], ["column"], to=TensorProto.INT64),
            node("Squeeze", ["column", "last_axis"], ["winner"]),
        ]
    nodes.append(node("Gather", ["classes", "winner"], ["label"]))
    tensors = {name: numpy_helper.from_array(value, name) for name, value in constants.items()}
    graph = helper.make_graph(
        nodes,
        "perceptron",
        [
            helper.make_tensor_value_info(
                "X", TensorProto.FLOAT if single else TensorProto.DOUBLE, ["rows", model.width]
            )
        ],
        [
            helper.make_tensor_value_info("label", tensors["classes"].data_type, ["rows"]),
            helper.make_tensor_value_info("scores", TensorProto.DOUBLE, ["rows", len(linear.bias)]),
        ],
        list(tensors.values()),
    )
    exported = helper.make_model(
        graph, producer_name="novikoff", opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION
    )
    onnx.checker.check_model(exported)
    with replacing(path) as draft:
        draft.write_bytes(exported.SerializeToString())
