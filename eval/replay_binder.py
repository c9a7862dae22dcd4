"""Replay the plain SQL programs of Binder's WikiTQ run through typing, repair and the engine, with no model.

    python eval/replay_binder.py DATA [--even-only] [--show]

DATA holds wikitq/ and published/. These are test tables, so only those with an even number may be studied: `--show`
prints their misses, and the odd ones are reported apart.
"""

import argparse
import re
from collections import Counter, defaultdict
from pathlib import Path

from tablellm.answer import Answer
from tablellm.database import Database
from tablellm.engines.base import quote_name
from tablellm.errors import QueryError
from tablellm.eval.benchmarks.base import read_json_lines
from tablellm.eval.benchmarks.wikitq import WikiTQ, read_grid
from tablellm.sql.repair import repair
from tablellm.tables.table import Table


def binder_names(header: list[str]) -> list[str]:
    """Headers as Binder showed them: in lower case, line breaks escaped, blanks filled and repeats numbered."""
    seen: Counter[str] = Counter()
    names = []
    for cell in header:
        name = cell.lower().replace("\n", "\\n") or "filledcolumnname"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}_{seen[name]}")
    return names


def in_our_names(program: str, header: list[str], table: Table, title: str | None) -> str:
    """Binder's table is `w`, though its prompt also showed the title as a name."""
    ours = [column.name for column in table.columns]
    names = dict(zip(binder_names(header), ours, strict=True)) if len(ours) == len(header) else {}
    names = {theirs: name for theirs, name in names.items() if theirs != name.lower()}
    spellings = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    tables = "|".join(re.escape(name) for name in (title, "w") if name)

    def rename(match: re.Match[str]) -> str:
        if match["table"]:
            return f"{match['table']} {table.sql_name}"
        name = match["quoted"] or match["bare"]
        return quote_name(names[name]) if name else match[0]

    pattern = (
        rf"(?P<table>FROM|JOIN) (?i:`(?:{tables})`|(?:{tables})(?!\w))|`(?P<quoted>{spellings})`|`[^`]*`|'[^']*'"
        rf"|(?<!\w)(?P<bare>{spellings})(?!\w)"
    )
    return re.sub(pattern, rename, program)


def execute(program: str, db: Database) -> Answer:
    sql = program
    try:
        sql = repair(program, db.tables).sql
        result = db.engine.query(sql, 10_000)
    except QueryError as error:
        return Answer("", "unsure", sql=sql, notes=[str(error)])
    return Answer("", "answered", result.columns, result.rows, sql=sql)


def replay(data: Path, even_only: bool = False, show: bool = False) -> dict[str, Counter[str]]:
    wikitq = WikiTQ(data / "wikitq", "test")
    lines = read_json_lines(data / "published/wikitq/binder-chatgpt.programs.jsonl").values()
    programs = {line["id"]: line for line in lines if line["plain_sql"]}
    by_table = defaultdict(list)
    for question in wikitq.questions():
        if question.id in programs:
            by_table[question.files].append(question)
    counts: dict[str, Counter[str]] = {"even": Counter(), "odd": Counter()}
    for files, questions in by_table.items():
        half = "odd" if int(files[0].stem) % 2 else "even"
        if even_only and half == "odd":
            continue
        db, header = wikitq.load(files, questions[0].caption), read_grid(files[0]).header
        for question in questions:
            line = programs[question.id]
            answer = execute(in_our_names(line["programs"][0], header, db.tables["t"], question.caption), db)
            is_right = wikitq.miss(question, wikitq.predict(answer, db) or []) is None
            counts[half].update(total=1, ours=is_right, binder=line["right_in_original"])
            if show and half == "even" and not is_right and line["programs"][0].startswith("SELECT"):
                print(
                    "lost" if line["right_in_original"] else "miss", question.fields["table"], question.text, end="\t"
                )
                print(repr(line["programs"][0]), answer.rows[:3], answer.notes, question.gold["targets"], sep="\t")
    return {**counts, "all": counts["even"] + counts["odd"]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--even-only", action="store_true", help="skip the tables that are held out")
    parser.add_argument("--show", action="store_true", help="print the misses on even tables")
    options = parser.parse_args()
    for name, count in replay(options.data, options.even_only, options.show).items():
        if total := count["total"]:
            ours, binder = count["ours"], count["binder"]
            print(f"{name:>4}: {ours} of {total} right ({ours / total:.1%}); Binder's executor {binder / total:.1%}")
