"""Find the parts of a query that the question did not ask for, and take them out."""

import re

from sqlglot import exp

from tablellm.grounding.schema import Grounding
from tablellm.sql.names import name_key
from tablellm.sql.parsing import conjuncts, parse, write

YES_OR_NO = {"0", "1", "yes", "no", "y", "n", "true", "false"}


def unasked_filters(grounding: Grounding, tree: exp.Expr) -> list[exp.Expr]:
    """The comparisons whose value the question gives no reason for."""
    known = {name_key(literal) for mention in grounding.mentions for literal in mention.literals}
    question = name_key(grounding.question)
    named = {field.name.lower() for m in grounding.mentions if m.kind == "column" for field in m.fields}

    def is_asked(value: exp.Expr, column: str) -> bool:
        key = name_key(str(value.this).strip("%"))
        is_spelled = key in question and (len(key) > 2 or key.isdigit())
        return key in known or is_spelled or (column in named and key in YES_OR_NO)

    return [
        test
        for test in tree.find_all(exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.In, exp.ILike, exp.Between)
        for side in test.iter_expressions()
        if isinstance(side, exp.Literal | exp.Boolean) and not is_asked(side, test.this.name.lower())
    ]


def unasked_columns(grounding: Grounding, tree: exp.Expr) -> list[exp.Expr]:
    """What the top row was ranked by, returned beside it although the question asks only which it is."""
    order = tree.args.get("order")
    is_one_thing = "which" in grounding.cues and not re.search(r"\b(and|with (its|their))\b", grounding.question)
    if not isinstance(tree, exp.Select) or not order or not tree.args.get("limit") or not is_one_thing:
        return []
    return [column for column in tree.selects[1:] if column.unalias() == order.expressions[0].this]


def trim(grounding: Grounding, sql: str) -> str | None:
    """The query without those parts, or None if it has none. Its last filter always stays."""
    original = parse(sql)
    if not isinstance(original, exp.Select):
        return None
    tree = original.copy()
    for column in unasked_columns(grounding, tree):
        column.pop()
    unasked, tests = unasked_filters(grounding, tree), conjuncts(tree.args.get("where"))
    if 0 < len(kept := [test for test in tests if test not in unasked]) < len(tests):
        tree.set("where", exp.Where(this=exp.and_(*kept)))
    return None if tree == original else write(tree)
