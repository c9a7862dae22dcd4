"""A small model knows that "heavier" is body_mass, and code knows the query's form. This puts the two together."""

from dataclasses import replace

from sqlglot import exp

from tablellm.grounding.mentions import Field, Mention
from tablellm.grounding.schema import Grounding
from tablellm.sql.parsing import parse, write
from tablellm.strategies.asked import unasked_filters


def with_guesses(grounding: Grounding, sql: str) -> Grounding | None:
    """As if the question had named the measure, the grouping and the cells that only the model's query has."""
    tree = parse(sql)
    if not isinstance(tree, exp.Select):
        return None
    named = {field for mention in grounding.mentions for field in mention.fields}
    fields = {field.name.lower(): field for field in reversed(grounding.fields) if field not in named}

    def unnamed(*parts: exp.Expr | None) -> list[Field]:
        names = (column.name.lower() for part in parts if part for column in part.find_all(exp.Column))
        return [fields[name] for name in names if name in fields]

    end = len(grounding.question)
    guesses, cues = [], set(grounding.cues)
    measures = [field for field in unnamed(tree.args.get("order"), *tree.selects, tree) if field.is_measure]
    if measures and not any(field.is_measure for field in named):
        guesses.append(Mention("column", end, end, (measures[0],), role="ranked" if "extreme" in cues else None))
    groups = [field for field in unnamed(tree.args.get("group")) if field.is_category]
    if groups and "by" in cues and not cues & {"each", "extreme"}:
        guesses.append(Mention("column", end, end, (groups[0],), role="grouped"))
        cues.add("each")
    for test in unasked_filters(grounding, tree)[:1]:
        if isinstance(test, exp.EQ) and (homes := unnamed(test.left)) and not homes[0].is_measure:
            condition = f"{{}} = {write(test.right)}"
            guesses.append(Mention("value", end, end, (homes[0],), condition, (test.right.name,)))
    return replace(grounding, mentions=[*grounding.mentions, *guesses], cues=frozenset(cues)) if guesses else None
