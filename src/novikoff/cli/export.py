from novikoff.cli import console
from novikoff.cli.arguments import Arguments
from novikoff.cli.console import check_outputs
from novikoff.export.onnx import write_onnx
from novikoff.model.model import Model


def run(args: Arguments) -> None:
    assert args.output is not None  # the parser requires it
    check_outputs([args.output], [args.model])
    model = Model.load(args.model)
    write_onnx(model, args.output, args.float32)
    if model.columns.encoding is not None and not model.columns.encoding.is_plain:
        console.note(
            args, "The graph takes the encoded features, as `features` gives them in Python, not the raw columns."
        )
