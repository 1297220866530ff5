import sys
from argparse import Namespace

from novikoff.cli.console import check_outputs
from novikoff.storage import model_file
from novikoff.storage.export import write_onnx


def run(args: Namespace) -> None:
    check_outputs([args.output], [args.model])
    model = model_file.read(args.model)
    write_onnx(model, args.output, args.float32)
    if model.inputs.encoding is not None and model.inputs.encoding.text_columns:
        print(
            "The graph takes the encoded features, as `novikoff.read` gives them, not the raw columns.", file=sys.stderr
        )
