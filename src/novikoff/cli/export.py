import sys

from novikoff.cli.arguments import Arguments
from novikoff.cli.console import check_outputs
from novikoff.storage import models
from novikoff.storage.export import write_onnx
from novikoff.training.model import Model


def run(args: Arguments) -> None:
    assert args.output is not None  # the parser requires it
    check_outputs([args.output], [args.model])
    model = models.read(args.model, Model)
    write_onnx(model, args.output, args.float32)
    if model.inputs.encoding is not None and not model.inputs.encoding.is_plain:
        print(
            "The graph takes the encoded features, as `features` gives them in Python, not the raw columns.",
            file=sys.stderr,
        )
