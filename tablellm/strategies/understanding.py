"""Ground a question together with what surrounds it: earlier turns, the glossary and taught examples."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from sqlglot import exp

from tablellm.grounding.schema import Grounding, ground
from tablellm.grounding.teaching import Glossary, Taught, nearest, read_examples, read_glossary
from tablellm.grounding.words import is_content, split, stems
from tablellm.sql.names import plain_names
from tablellm.sql.parsing import parse
from tablellm.strategies.follow_ups.detect import is_follow_up
from tablellm.strategies.follow_ups.edits import edit_query
from tablellm.strategies.follow_ups.previous import Previous
from tablellm.strategies.run import Run
from tablellm.tables.table import Table

_TAUGHT_SHOWN = 2


@dataclass(frozen=True)
class Understanding:
    question: str  # as the model is to read it
    grounding: Grounding
    glossary: list[str] = field(default_factory=list)  # lines for the prompt
    taught: list[Taught] = field(default_factory=list)  # the nearest last
    previous: Previous | None = None  # the query that a small model builds on
    ready: str | None = None  # a query that needs no model
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


def understand(run: Run) -> Understanding:
    understood = _with_glossary(run, read_glossary(run.settings.glossary))
    if run.earlier and is_follow_up(understood.grounding):
        return _building_on_last_turn(run, understood)
    return _with_taught(run, understood, read_examples(run.settings.examples))


def _with_glossary(run: Run, glossary: Glossary) -> Understanding:
    """A strong model is told the meanings. A small one gets a question with the meanings written in."""
    spelled, terms = glossary.spell_out(run.question)
    grounding = _ground(run, spelled)
    notes = [f'In the glossary, "{term}" means {glossary.terms[term].rstrip(".")}.' for term in terms]
    if not run.model.abilities.small:
        return Understanding(run.question, grounding, glossary.lines(run.question), notes=notes)
    if (named := _with_described_column(grounding, glossary)) != spelled:
        grounding = _ground(run, named)
    return Understanding(named, grounding, notes=notes)


def _with_described_column(grounding: Grounding, glossary: Glossary) -> str:
    """Where loose words of the question fit one column's description best, name that column there."""
    question = grounding.question
    loose = [
        word
        for word in (split(question) if glossary.columns else ())
        if is_content(word) and not any(m.sure and m.start <= word.start < m.end for m in grounding.mentions)
    ]
    fits = {name: [word for word in loose if word.stem in stems(text)] for name, text in glossary.columns.items()}
    most = max(map(len, fits.values()), default=0)
    best = [name for name, words in fits.items() if most and len(words) == most]
    if len(best) != 1:
        return question
    word = fits[best[0]][0]
    return f"{question[: word.start]}{best[0].rpartition('.')[2]} ({word.text}){question[word.end :]}"


def _with_taught(run: Run, understood: Understanding, examples: list[Taught]) -> Understanding:
    usable = [example for example in examples if _reads_only(example.sql, run.db.tables)]
    if same := [example for example in usable if example.asks(run.question)]:
        if run.execute(same[-1].sql, "recall").result:  # the table may have changed since
            return replace(understood, ready=same[-1].sql, notes=["This query was taught for this question."])
        return understood
    if run.settings.schema_only:  # a query's text values are cells
        usable = [example for example in usable if "'" not in example.sql]
    return replace(understood, taught=nearest(usable, run.question, _TAUGHT_SHOWN))


def _reads_only(sql: str, tables: Mapping[str, Table]) -> bool:
    """An example about other data is no example for this."""
    tree = parse(sql)
    if tree is None:
        return False
    known = [*tables, *plain_names(list(tables)).values(), *(cte.alias for cte in tree.find_all(exp.CTE))]
    return {node.name.lower() for node in tree.find_all(exp.Table)} <= {name.lower() for name in known}


def _building_on_last_turn(run: Run, alone: Understanding) -> Understanding:
    last = run.earlier[-1]
    previous = Previous.of(last.sql, last.written, run.db.tables)
    context = " ".join([last.question, *(table.name for table in (previous.tables if previous else ()))])
    alone = replace(alone, grounding=_ground(run, alone.grounding.question, context))
    if not run.model.abilities.small:  # it reads the earlier turns and judges for itself
        return alone
    run.step("follow", f"Building on: {last.question}")
    if previous is None:
        both = f"{last.question} {alone.question}"
        return replace(alone, question=both, grounding=_ground(run, both))
    # "Their names" are looked for in the tables under discussion first.
    near = ground({t.name: t for t in previous.tables}, alone.question, with_values=not run.settings.schema_only)
    near = replace(near, table_aliases=plain_names(list(run.db.tables)))
    grounding = alone.grounding if set(previous.tables) <= set(alone.grounding.tables) else near
    return replace(
        alone,
        grounding=previous.carried_into(grounding),
        previous=previous,
        ready=edit_query(previous, near) or edit_query(previous, alone.grounding),
        doubts=[] if last.sure else ["It builds on an answer that was not sure."],
    )


def _ground(run: Run, question: str, context: str = "") -> Grounding:
    return ground(run.db.tables, question, with_values=not run.settings.schema_only, context=context)
