"""The last turn's query, in the plain names that prompts use, and what a follow-up takes over from it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from sqlglot import exp

from tablellm.grounding.mentions import Field, Mention
from tablellm.grounding.schema import Grounding
from tablellm.sql.names import name_key, plain_names
from tablellm.sql.parsing import conjuncts, parse, write
from tablellm.tables.table import Table


@dataclass(frozen=True)
class Previous:
    tree: exp.Expr
    tables: list[Table]

    @staticmethod
    def of(sql: str | None, written: str | None, tables: Mapping[str, Table]) -> "Previous | None":
        """From the query as it was written: repairs would take it outside a small model's grammar."""
        ran = parse(sql or "")
        if ran is None:
            return None
        names = dict.fromkeys(node.name.lower() for node in ran.find_all(exp.Table))
        used = [table for name in names for table in tables.values() if table.name.lower() == name]
        if not used:
            return None
        tree = (parse(written or "") or ran).copy()
        aliases = plain_names(list(tables))
        known = {name_key(table.name): aliases[table.name] for table in used}
        _rename_tables(tree, {"t": aliases[used[0].name]} | known if len(used) == 1 else known)
        return Previous(tree, used)

    def sql(self, grounding: Grounding) -> str:
        """With the names that this prompt uses."""
        tree = self.tree.copy()
        for column in list(tree.find_all(exp.Column)):
            for field in self.fields(column, grounding):
                column.set("this", exp.to_identifier(field.alias))
        _rename_tables(tree, {name_key(name): alias for name, alias in grounding.table_aliases.items()})
        return write(tree)

    def fields(self, node: exp.Expr, grounding: Grounding) -> list[Field]:
        """The fields that a part of the query names."""
        found = []
        for column in node.find_all(exp.Column):
            homes = [
                field
                for field in grounding.fields
                if field.table in self.tables and name_key(column.name) in (name_key(field.alias), name_key(field.name))
            ]
            found += sorted(homes, key=lambda field: name_key(field.table.name) != name_key(column.table))[:1]
        return list(dict.fromkeys(found))

    def carried_into(self, grounding: Grounding) -> Grounding:
        """As if the question had repeated the last query's tables, columns and filters, bar those that it changes."""
        question, mentions = grounding.question, list(grounding.mentions)

        def add(text: str, mention: Mention) -> None:
            nonlocal question
            question += f" {text}"
            mentions.append(replace(mention, start=len(question) - len(text), end=len(question)))

        changed = {mention.fields[0] for mention in mentions if mention.condition}
        has_bound = "than_average" in grounding.cues or any(mention.kind == "number" for mention in mentions)
        for field, test in self._filters(grounding).items():
            literals = tuple(dict.fromkeys(node.name for node in test.find_all(exp.Literal)))
            is_bound = field.is_number or isinstance(test, exp.GT | exp.GTE | exp.LT | exp.LTE)
            if literals and field not in changed and not (has_bound and is_bound and not field.is_date):
                add(" ".join(literals), Mention("value", 0, 0, (field,), write(test), literals, sure=False))
        named = {field for mention in mentions for field in mention.fields[:1]}
        for output in getattr(self.tree, "selects", []):
            for field in (field for field in self.fields(output, grounding) if field not in named):
                add(field.alias.replace("_", " "), Mention("column", 0, 0, (field,), sure=False))
        tables = sorted(grounding.tables, key=lambda table: table not in self.tables)
        keeps_average = self.tree.find(exp.Avg) and not grounding.cues & {"count", "total", "median", "which"}
        return replace(
            grounding,
            question=question,
            tables=tables,
            mentions=[mention.preferring(tables) for mention in mentions],
            cues=grounding.cues | ({"average"} if keeps_average else set()),
        )

    def _filters(self, grounding: Grounding) -> dict[Field, exp.Expr]:
        filters: dict[Field, exp.Expr] = {}
        for test in conjuncts(self.tree.args.get("where")):
            fields = self.fields(test, grounding)
            if len(fields) == 1 and not test.find(exp.Select):
                filters[fields[0]] = exp.and_(filters.get(fields[0]), test)
        return filters


def _rename_tables(tree: exp.Expr, names: Mapping[str, str]) -> None:
    """`names` has name keys."""
    own = {name_key(node.alias) for node in tree.find_all(exp.Table, exp.Subquery, exp.CTE)}
    for node in list(tree.find_all(exp.Table, exp.Column)):
        part = "this" if isinstance(node, exp.Table) else "table"
        if (key := name_key(node.text(part))) in names and key not in own:
            node.set(part, exp.to_identifier(names[key]))
