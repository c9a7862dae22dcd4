"""A GBNF grammar for the queries that a small model should write: real names, real values, and a plain subset of SQL.

llguidance turns every rule that does not recurse into one greedy token. So no such rule here may stop at a point
where it could also go on with a space.
"""

from collections.abc import Iterable

from tablellm.engines.base import quote_text
from tablellm.grounding.mentions import Field
from tablellm.grounding.schema import Grounding
from tablellm.grounding.value_index import LONGEST_VALUE

_SELECT = r"""
root ::= query
query ::= select ((" UNION " | " INTERSECT " | " EXCEPT ") select)?
select ::= "SELECT " "DISTINCT "? ("*" | sum (", " sum){0,7}) (" FROM " source clauses)?
clauses ::= (" WHERE " condition)? group? order? (" LIMIT " digits)?
group ::= " GROUP BY " sum (", " sum){0,2} (" HAVING " condition)?
order ::= " ORDER BY " sum (" ASC" | " DESC")? (", " sum (" ASC" | " DESC")?)?
sum ::= term ((" + " | " - " | " * " | " / ") term){0,5}
term ::= column | number | aggregate | call | choice | "(" sum ")" | "(" query ")"
aggregate ::= (count | measure sum ")") (" FILTER (WHERE " condition ")")?
count ::= "COUNT(" ("*" | "DISTINCT "? sum) ")"
measure ::= "SUM(" | "AVG(" | "MIN(" | "MAX(" | "MEDIAN("
call ::= function sum ")" | "strftime(" sum ", " string ")"
function ::= "ABS(" | "LENGTH(" | "year(" | "month(" | "day(" | "hour(" | "date(" | "dayname("
choice ::= "CASE WHEN " condition " THEN " (sum | string) " ELSE " (sum | string) " END"
condition ::= test ((" AND " | " OR ") test){0,5}
test ::= "NOT "? ("(" condition ")" | text-test | column nullness | sum among query ")" | other-test)
other-test ::= left (compare (operand | "true" | "false") | " BETWEEN " operand " AND " operand | among list)
operand ::= sum | string
nullness ::= " IS NULL" | " IS NOT NULL"
left ::= (other-column | aggregate | call | "(" sum ")" | "(" query ")") ((" + " | " - " | " * " | " / ") term){0,3}
list ::= (string | term) (", " (string | term)){0,9} ")"
compare ::= " = " | " != " | " > " | " < " | " >= " | " <= "
equal ::= " = " | " != "
among ::= " IN (" | " NOT IN ("
like ::= " LIKE " | " NOT LIKE "
digits ::= [0-9]{1,15}
number ::= "-"? digits ("." digits)?
string ::= "'" ([^'\n] | "''"){0,80} "'"
"""


def select_grammar(grounding: Grounding, detail: int = 0) -> str:
    """With several tables, a column may carry its table's name; no table is ever given an alias."""
    shown = grounding.shown(detail)
    tables = [grounding.table_aliases[table.name] for table in shown]
    spellings: dict[str, list[Field]] = {}
    for table, fields in zip(tables, shown.values(), strict=True):
        for field in fields:
            for name in [field.alias, f"{table}.{field.alias}"] if len(tables) > 1 else [field.alias]:
                spellings.setdefault(name, []).append(field)
    texts = [name for name, fields in spellings.items() if all(field.type == "text" for field in fields)]
    others = [name for name in spellings if name not in texts] + ["rowid"] * grounding.tables[0].ordered
    tests = ['text-column (like string | compare (number | column | "(" query ")") | " BETWEEN " term " AND " term)']
    rules = []
    groups: dict[tuple[str, ...], list[str]] = {}
    for name in texts:
        groups.setdefault(_literals(spellings[name]) if grounding.with_values else (), []).append(name)
    for index, (literals, names) in enumerate(groups.items()):
        value = f"value-{index}"
        rules.append(f"{value} ::= {_any_of(literals) if literals else 'string'}")
        tests.append(f'({_any_of(names)}) (equal {value} | among {value} (", " {value}){{0,9}} ")")')
    joins = ' (" JOIN " table " ON " column " = " column){0,4}' if len(tables) > 1 else ""
    return "\n".join(
        [
            _SELECT.strip(),
            f'source ::= table{joins} | "(" query ")"',
            f"table ::= {_any_of(tables)}",
            f"column ::= {_any_of([*others, *texts])}",
            f"other-column ::= {_any_of(others or texts)}",
            f"text-column ::= {_any_of(texts or others)}",
            f"text-test ::= {' | '.join(tests)}",
            *rules,
            "",
        ]
    )


def _literals(fields: list[Field]) -> tuple[str, ...]:
    """All the values of these columns, where they are few and short; otherwise nothing."""
    values = [str(value) for field in fields for value in field.values]
    is_whole = all(field.values and field.distinct <= len(field.values) for field in fields)
    return tuple(map(quote_text, sorted(set(values)))) if is_whole and max(map(len, values)) <= LONGEST_VALUE else ()


def _any_of(texts: Iterable[str]) -> str:
    escapes = {ord("\\"): "\\\\", ord('"'): '\\"'} | {code: f"\\x{code:02x}" for code in range(32)}
    return " | ".join(f'"{text.translate(escapes)}"' for text in texts)
