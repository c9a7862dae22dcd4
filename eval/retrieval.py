"""How often `find` ranks the tables that a question needs at the top, with no model.

    python eval/retrieval.py wikitq DATA [--split train] [--tables 421]
    python eval/retrieval.py spider DATA [--split train] [--every N]

WikiTQ's tables are loaded together, with their titles as captions and names that say nothing. Spider's databases are
all loaded as one catalog, and a question counts when every table of its gold query is found.
"""

import argparse
import random
from pathlib import Path

from sqlglot import exp

import tablellm
from tablellm.eval.benchmarks.spider import Spider
from tablellm.eval.benchmarks.wikitq import WikiTQ, read_grid
from tablellm.sql.parsing import parse

Needs = list[tuple[str, set[str]]]


def wikitq(args: argparse.Namespace) -> tuple[tablellm.Database, Needs]:
    questions = WikiTQ(args.data / "wikitq", args.split or "test").questions()
    captions = sorted({question.files[0]: question.caption for question in questions}.items())
    random.Random(0).shuffle(captions)
    names = {path: f"t{number}" for number, (path, _) in enumerate(captions[: args.tables])}
    db = tablellm.load({names[path]: read_grid(path, caption) for path, caption in captions[: args.tables]})
    return db, [(question.text, {names[question.files[0]]}) for question in questions if question.files[0] in names]


def spider(args: argparse.Namespace) -> tuple[tablellm.Database, Needs]:
    db, names = tablellm.Database(), {}
    for path in sorted((args.data / "spider/database").glob("*/*.sqlite")):
        written = tablellm.load(path).tables  # a name that clashes changes in the catalog
        names[path] = {name.lower(): table.name for name, table in zip(written, db.add(path), strict=True)}
    return db, [
        (question.text, {names[question.files[0]][table.name.lower()] for table in tree.find_all(exp.Table)})
        for question in Spider(args.data / "spider", args.split or "dev").questions()
        if question.files[0] in names and (tree := parse(question.gold))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark", choices=("wikitq", "spider"))
    parser.add_argument("data", type=Path, help="the folder that holds wikitq/ and spider/")
    parser.add_argument("--split", help="by default, WikiTQ's test and Spider's dev")
    parser.add_argument("--tables", type=int, help="a seeded sample of WikiTQ's tables")
    parser.add_argument("--every", type=int, default=1, help="ask every Nth question")
    args = parser.parse_args()
    db, needs = (wikitq if args.benchmark == "wikitq" else spider)(args)
    found = [(tablellm.find(db, question, limit=20), needed) for question, needed in needs[:: args.every]]
    print(f"{len(found):,} questions, {sum(not table.derived_from for table in db.tables.values()):,} tables")
    for top in (1, 5, 10, 20):
        print(f"top {top}: {sum(needed <= set(ranked[:top]) for ranked, needed in found) / len(found):.1%}")


if __name__ == "__main__":
    main()
