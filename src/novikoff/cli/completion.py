from typing import Any

import shtab

from novikoff.cli.arguments import Arguments
from novikoff.cli.parser import build


def run(args: Arguments) -> None:
    parser: Any = build()
    for command in parser._subparsers._group_actions[0].choices.values():
        for action in command._actions:
            if action.metavar in ("DATA", "FILE", "MODEL"):
                action.complete = shtab.FILE
    print(shtab.complete(parser, args.shell))
