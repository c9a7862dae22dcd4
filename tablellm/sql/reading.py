"""Put a query in plain words. Every clause is said, or nothing is."""

from sqlglot import exp

from tablellm.sql.parsing import aggregates, call_name, conjuncts, parse
from tablellm.sql.phrases import Phrases, Unsayable, listed
from tablellm.sql.scope import Scopes, is_plain_star

MAX_LENGTH = 600  # past this, the SQL is easier to read
_CLAUSES = {"expressions", "distinct", "from_", "joins", "where", "group", "having", "order", "limit", "offset"}
_SET_OPERATIONS = {exp.Union: "together with", exp.Intersect: "that is also in", exp.Except: "except"}


def read_aloud(sql: str) -> str | None:
    """None where the query cannot be said faithfully.

    >>> read_aloud("SELECT SUM(revenue) FROM sales WHERE region = 'North'")
    "The sum of revenue in sales, where region is 'North'."
    """
    try:
        text = _say_query(tree) if (tree := parse(sql)) else ""
    except (Unsayable, RecursionError):
        return None
    if not text or len(text) > MAX_LENGTH:
        return None
    opens_with_word = text.startswith(("the ", "each ", "every ", "whether "))  # a name keeps its own case
    return f"{text[0].upper() if opens_with_word else text[0]}{text[1:]}."


def _say_query(query: exp.Expr) -> str:
    clauses = {key for key, value in query.args.items() if value}
    if isinstance(query, exp.Subquery) and clauses <= {"this", "alias"}:
        return _say_query(query.this)
    if type(query) in _SET_OPERATIONS and clauses <= {"this", "expression", "distinct"}:
        repeats = "without repeats" if query.args.get("distinct") else "with repeats"
        link = _SET_OPERATIONS[type(query)]  # type: ignore[index]
        return f"the list ({_say_query(query.this)}) {link} the list ({_say_query(query.expression)}), {repeats}"
    if not isinstance(query, exp.Select) or not clauses <= _CLAUSES:
        raise Unsayable
    words = Phrases(_say_query, _table_names(query))
    where, having = query.args.get("where"), query.args.get("having")
    pieces = [
        " in ".join(filter(None, [_outputs(query, words), _sources(query, words)])),
        where and f"where {words.condition(where.this)}",
        _groups(query, words),
        having and f"keeping groups where {words.condition(having.this)}",
        _order(query, words),
    ]
    return ", ".join(filter(None, pieces))


def _table_names(select: exp.Select) -> dict[str, str]:
    """How to call each qualifier. With one table in the whole query, none is needed."""
    tables = list(select.root().find_all(exp.Table))
    names: dict[str, str] = {}
    for table in tables:
        name = _table_name(table) if len(tables) > 1 else ""
        if table.parent_select is select or table.alias_or_name.lower() not in names:
            names[table.alias_or_name.lower()] = name
    return names


def _table_name(table: exp.Table) -> str:
    is_read_twice = sum(other.name == table.name for other in table.root().find_all(exp.Table)) > 1
    return f"{table.name} {table.alias}" if is_read_twice and table.alias else table.name


def _outputs(select: exp.Select, words: Phrases) -> str:
    said = [_output(output, words) for output in select.expressions]
    distinct = select.args.get("distinct")
    if distinct and distinct.args.get("on"):
        raise Unsayable
    if distinct:
        return "each different " + ("row" if said == ["every column"] else listed(said).removeprefix("the "))
    first = select.expressions[0].unalias()
    is_name = (isinstance(first, exp.Column) and not first.is_star) or call_name(first) == "first"
    return ("the " if is_name and not said[0].startswith("the ") else "") + listed(said)


def _output(output: exp.Expr, words: Phrases) -> str:
    if not is_plain_star(output):
        return words.value(output)
    table = words.tables.get(output.text("table").lower())
    return f"every column of {table}" if table else "every column"


def _sources(select: exp.Select, words: Phrases) -> str:
    if not select.args.get("from_"):
        return ""
    text = _source(select.args["from_"].this)
    for join in select.args.get("joins") or []:
        if join.method or join.kind not in ("", "INNER", "OUTER", "CROSS") or join.side not in ("", "LEFT"):
            raise Unsayable
        terms = [words.condition(term, nested=True) for term in conjuncts(join.args.get("on"))]
        terms += [f"{name.name} is the same" for name in join.args.get("using") or []]
        if not terms:
            text += f" paired with every row of {_source(join.this)}"
        else:
            unmatched = "; rows without a match are kept" if join.side else ""
            text += f" joined to {_source(join.this)} ({' and '.join(terms)}{unmatched})"
    return text


def _source(node: exp.Expr) -> str:
    if node.alias_column_names:
        raise Unsayable
    if isinstance(node, exp.Subquery) and not any(isinstance(output, exp.Alias) for output in node.selects):
        return f"({_say_query(node)})"
    if isinstance(node, exp.Table) and node.name and {k for k, v in node.args.items() if v} <= {"this", "alias"}:
        return _table_name(node)
    raise Unsayable


def _groups(select: exp.Select, words: Phrases) -> str:
    if not (group := select.args.get("group")):
        return ""
    if group.args.get("all"):
        keys = [output for output in select.expressions if not aggregates(output)]
    elif any(value for key, value in group.args.items() if key != "expressions"):
        raise Unsayable
    else:
        keys = [_numbered(key) for key in group.expressions]
    return f"for each {listed([words.value(key).removeprefix('the ') for key in keys])}" if keys else ""


def _order(select: exp.Select, words: Phrases) -> str:
    keys = select.args["order"].expressions if select.args.get("order") else []
    if any(key.args.get("nulls_first") for key in keys):
        raise Unsayable
    said = [(words.value(_numbered(key.this)), key.args.get("desc")) for key in keys]
    limit, offset = _number(select, "limit"), _number(select, "offset")
    if len(keys) == 1 and limit is not None and not offset:
        [(key, descending)] = said
        some = "the one" if limit == 1 else f"the {limit}"
        return f"keeping {some} with the {'highest' if descending else 'lowest'} {key.removeprefix('the ')}"
    orders = [f"{key} from {'highest to lowest' if descending else 'lowest to highest'}" for key, descending in said]
    pieces = [
        orders and f"sorted by {', then by '.join(orders)}",
        offset and f"skipping the first {offset}",
        limit is not None and f"keeping the {'next' if offset else 'first'} {limit}",
    ]
    return ", ".join(piece for piece in pieces if isinstance(piece, str))


def _numbered(key: exp.Expr) -> exp.Expr:
    """The output that `GROUP BY 1` or `ORDER BY 2` means."""
    return Scopes({}).referent(key) if key.is_int else key


def _number(select: exp.Select, clause: str) -> int | None:
    if not (node := select.args.get(clause)):
        return None
    if not node.expression or not node.expression.is_int or node.args.get("limit_options"):
        raise Unsayable
    return int(node.expression.to_py())
