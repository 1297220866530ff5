"""Linear and additive models as ONNX graphs."""

import json
from os import PathLike
from typing import Any

import numpy as np

from novikoff.base.arrays import Labels
from novikoff.base.atomic import replacing
from novikoff.base.errors import InputError, require_extra
from novikoff.linear.labels import vectors_for
from novikoff.loops.rows import SIDE
from novikoff.model.decision import Decision
from novikoff.model.model import Model
from novikoff.model.scorers.base import for_each_class

_OPSET = 17
_IR_VERSION = 8
_MOST_NAMES = 2**21
_Graph = tuple[list[Any], dict[str, Any]]  # nodes and their constants


def write_onnx(model: Model, path: str | PathLike[str], single: bool = False) -> None:
    """Write the model as ONNX in double precision, from input `X` to `label`, `scores` and any `probabilities`."""
    if not model.scorer.is_a_sum or model.columns.kind != "table":
        raise InputError(
            f"Only linear and additive models of a table become ONNX, and not this {model.algorithm} model."
        )
    require_extra("onnx", "onnx")
    import onnx
    from onnx import TensorProto, helper, numpy_helper

    node = helper.make_node
    vectors = vectors_for(len(model.classes))
    sums, constants = _SUMS[model.scorer.kind](model)
    constants["classes"] = _class_tensor(model.classes)
    nodes = [
        node("Cast", ["X"], ["given"], to=TensorProto.DOUBLE),
        node("IsNaN", ["given"], ["is_gap"]),
        node("Where", ["is_gap", "fills", "given"], ["rows"]),
        *sums,
        node("Add", ["products", "bias"], ["scores"]),
    ]
    widths = {"scores": vectors}
    if model.decision.calibration is not None:
        constants["slopes"] = for_each_class(model.decision.calibration.slope * np.eye(vectors))
        constants["offsets"] = for_each_class(model.decision.calibration.offsets[None])
        nodes += [
            node("MatMul", ["scores", "slopes"], ["sloped"]),
            node("Add", ["sloped", "offsets"], ["logits"]),
            node("Softmax", ["logits"], ["probabilities"], axis=1),
        ]
        widths["probabilities"] = len(model.classes)
    decision, more_constants = _decision(model.decision, model.scorer.class_at_zero, vectors)
    nodes += [*decision, node("Gather", ["classes", "winner"], ["label"])]
    constants |= more_constants

    tensors = {name: numpy_helper.from_array(value, name) for name, value in constants.items()}
    describe = helper.make_tensor_value_info
    rows = describe("X", TensorProto.FLOAT if single else TensorProto.DOUBLE, ["rows", model.columns.width])
    outputs = [describe("label", tensors["classes"].data_type, ["rows"])]
    outputs += [describe(name, TensorProto.DOUBLE, ["rows", width]) for name, width in widths.items()]
    graph = helper.make_graph(nodes, "perceptron", [rows], outputs, list(tensors.values()))
    opsets = [helper.make_opsetid("", _OPSET)]
    exported = helper.make_model(graph, producer_name="novikoff", opset_imports=opsets, ir_version=_IR_VERSION)
    names = {"classes": model.classes.tolist()}
    if model.decision.positive is not None:
        names |= {"positive": model.positive_class, "threshold": model.decision.stated_threshold}
    if model.columns.width <= _MOST_NAMES:
        names["feature_names"] = model.columns.names_of(np.arange(model.columns.width))
    helper.set_model_props(exported, {key: json.dumps(value, ensure_ascii=False) for key, value in names.items()})
    onnx.checker.check_model(exported)
    with replacing(path) as draft:
        draft.write_bytes(exported.SerializeToString())


def _decision(decision: Decision, class_at_zero: int, vectors: int) -> _Graph:
    from onnx import TensorProto
    from onnx.helper import make_node as node

    if vectors > 1:
        ranked = "logits" if decision.goes_by_probability else "scores"
        return [node("ArgMax", [ranked], ["winner"], axis=1, keepdims=0)], {}
    by_score = decision.threshold is None
    positive = 1 if by_score else decision.positive or 0
    column = 0 if by_score else positive
    threshold = decision.threshold or 0.0
    compare = "Greater" if by_score and class_at_zero != 1 else "GreaterOrEqual"
    nodes = [
        node("Gather", ["scores" if by_score else "probabilities", "column"], ["value"], axis=1),
        node(compare, ["value", "threshold"], ["is_positive"]),
        node("Cast", ["is_positive"], ["side"], to=TensorProto.INT64),
        node("Gather", ["class_of_side", "side"], ["winner"]),
    ]
    sides = np.array([1 - positive, positive], np.int64)
    return nodes, {"column": np.array(column, np.int64), "threshold": np.array(threshold), "class_of_side": sides}


def _products(model: Model) -> _Graph:
    """The graph of a linear model's X·w. A gap counts as in the library, or as the training mean if that refuses it."""
    from onnx.helper import make_node

    weights = model.scorer.weights
    fills = np.zeros(weights.shape[1]) if model.averages is None else model.averages.means.copy()
    if (used := model.columns.used) is not None:
        weights = used.widen(weights)
        fills = used.widen(fills)
    if (encoding := model.columns.matching_encoding) is not None:
        for column, start, stop in zip(encoding.columns, encoding.starts, encoding.starts[1:], strict=False):
            if (own := column.features_of_a_gap()) is not None:
                fills[start:stop] = own
    constants = {"fills": fills, "weights": weights.T, "bias": model.scorer.bias}
    return [make_node("MatMul", ["rows", "weights"], ["products"])], constants


def _curves_and_pairs(model: Model) -> _Graph:
    """The graph of an additive model. Each pair's table is read through the rows' shares of its two axes' slots."""
    from onnx.helper import make_node as node

    nodes, constants = _curves(model)
    pairs = model.scorer.pairs
    if pairs is None:
        return nodes, constants
    nodes[-1].output[0] = "of_curves"
    # An axis has a ramp from 0 to 1 for each category, or between each two knots. A gap is the last slot.
    is_a_number = (pairs.categories == 0)[:, None]
    has_ramp = np.where(
        is_a_number, np.isfinite(np.roll(pairs.knots, -1, axis=1)), np.arange(SIDE) < pairs.categories[:, None]
    )
    has_ramp[:, -1] = False
    knots = np.where(np.isfinite(pairs.knots), pairs.knots, 0.0)
    slots = np.eye(SIDE)
    of_a_ramp = np.where(is_a_number[:, :, None], np.roll(slots, -1, axis=0) - slots, slots - slots[-1])
    weights = model.scorer.linear.weights[:, -pairs.size :]
    constants |= {
        "on_axes": np.where(is_a_number, pairs.features[:, :1], pairs.features),
        "axis_starts": np.where(is_a_number, knots, 0.0),
        "axis_lengths": np.where(is_a_number & has_ramp, np.roll(knots, -1, axis=1) - knots, 1.0),
        "slots_of_ramps": of_a_ramp * has_ramp[:, :, None],
        "slots_at_0": np.where(is_a_number, slots[0], slots[-1]),
        "last_slot": slots[-1],
        "first_axes": pairs.members[:, 0],
        "second_axes": pairs.members[:, 1],
        "tables": weights.T.reshape(-1, SIDE, SIDE, len(weights)),
        "bottom": np.array(0.0),
        "top": np.array(1.0),
    }
    nodes += [
        node("Gather", ["rows", "on_axes"], ["axis_values"], axis=1),
        node("Sub", ["axis_values", "axis_starts"], ["axis_distances"]),
        node("Div", ["axis_distances", "axis_lengths"], ["axis_ways"]),
        node("Clip", ["axis_ways", "bottom", "top"], ["axis_ramps"]),
        node("Einsum", ["axis_ramps", "slots_of_ramps"], ["moved_slots"], equation="nar,ars->nas"),
        node("Add", ["moved_slots", "slots_at_0"], ["value_slots"]),
        node("Gather", ["is_gap", "on_axes"], ["is_axis_gap"], axis=1),
        node("Where", ["is_axis_gap", "last_slot", "value_slots"], ["axis_slots"]),
        node("Gather", ["axis_slots", "first_axes"], ["down"], axis=1),
        node("Gather", ["axis_slots", "second_axes"], ["across"], axis=1),
        node("Einsum", ["down", "across"], ["cells"], equation="nps,npt->npst"),
        node("Einsum", ["cells", "tables"], ["of_pairs"], equation="npst,pstv->nv"),
        node("Add", ["of_curves", "of_pairs"], ["products"]),
    ]
    return nodes, constants


def _curves(model: Model) -> _Graph:
    """The graph of the curves. A curve is its first value, plus each rise between knots × a ramp from 0 to 1."""
    from onnx import TensorProto
    from onnx.helper import make_node as node

    curves = model.scorer
    basis = curves.basis
    knots = basis.knots
    weights = curves.linear.weights.T
    at_knots = weights[basis.slots_of_curves]
    is_ramp = np.isfinite(basis.places[:, 1:])
    starts = np.where(is_ramp, basis.places[:, :-1], 0.0)
    straight = weights[basis.starts[:-1]]
    straight[basis.curved] = 0.0
    fills = knots.means.copy()
    fills[basis.curved] = basis.places[:, 0]
    constants: dict[str, Any] = {"fills": fills, "lows": knots.lows, "highs": knots.highs, "weights": straight}
    constants["bias"] = curves.linear.bias + at_knots[:, 0].sum(axis=0)
    nodes = [
        node("Max", ["rows", "lows"], ["raised"]),
        node("Min", ["raised", "highs"], ["held"]),
        node("MatMul", ["held", "weights"], ["of_straight" if len(basis.curved) else "products"]),
    ]
    if not len(basis.curved):
        return nodes, constants
    constants |= {
        "curved": basis.curved,
        "feature_of_ramp": basis.curved[np.nonzero(is_ramp)[0]],
        "ramp_starts": starts[is_ramp],
        "ramp_lengths": (basis.places[:, 1:] - starts)[is_ramp],
        "rises": np.diff(at_knots, axis=1)[is_ramp],
        "gap_rises": at_knots[:, -1] - at_knots[:, 0],
        "bottom": np.array(0.0),
        "top": np.array(1.0),
    }
    if not is_ramp.any():  # a graph cannot multiply empty matrices
        constants |= {"feature_of_ramp": basis.curved[:1], "ramp_starts": np.zeros(1), "ramp_lengths": np.ones(1)}
        constants["rises"] = np.zeros((1, weights.shape[1]))
    nodes += [
        node("Gather", ["held", "feature_of_ramp"], ["on_ramps"], axis=1),
        node("Sub", ["on_ramps", "ramp_starts"], ["distances"]),
        node("Div", ["distances", "ramp_lengths"], ["ways"]),
        node("Clip", ["ways", "bottom", "top"], ["ramps"]),
        node("MatMul", ["ramps", "rises"], ["of_ramps"]),
        node("Gather", ["is_gap", "curved"], ["is_gap_in_a_curve"], axis=1),
        node("Cast", ["is_gap_in_a_curve"], ["gaps"], to=TensorProto.DOUBLE),
        node("MatMul", ["gaps", "gap_rises"], ["of_gaps"]),
        node("Sum", ["of_straight", "of_ramps", "of_gaps"], ["products"]),
    ]
    return nodes, constants


_SUMS = {"linear": _products, "exact linear": _products, "curves": _curves_and_pairs}


def _class_tensor(classes: Labels) -> Labels:
    number_type = {"i": np.int64, "u": np.int64, "f": np.float64, "b": bool}.get(classes.dtype.kind)
    return classes.astype(str).astype(object) if number_type is None else classes.astype(number_type)
