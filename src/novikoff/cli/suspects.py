from novikoff.analysis.suspects import SHOWN, find_suspects
from novikoff.base import text
from novikoff.cli import console
from novikoff.cli.arguments import Arguments
from novikoff.linear.samples import samples_from
from novikoff.model.columns.table import TableColumns
from novikoff.reading.dataset import read_all


def run(args: Arguments) -> None:
    dataset = read_all(args.data, console.reading_options(args))
    found = find_suspects(*samples_from(dataset.X, dataset.y), TableColumns(encoding=dataset.encoding), args.seed)
    console.note(args, *dataset.messages)
    if args.json:
        top = slice(args.top)
        facts = {"labels": found.labels[top], "likelier": found.likelier[top], "scores": found.scores[top]}
        console.print_json({"rows": found[top] + 1, "lines": dataset.lines[found[top]], **facts})
        return
    doubted = int((found.scores < 0).sum())
    print(f"{doubted:,} of {len(found):,} rows may have a wrong label.")
    print("For each, a model that was trained without that row predicts another class.\n")
    print(text.table(*found.table(args.top or SHOWN, dataset.lines)))
