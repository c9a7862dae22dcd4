"""Another engine's SQL: how it writes a tree, and a DuckDB function."""

from dataclasses import dataclass
from difflib import get_close_matches

from sqlglot import exp
from sqlglot.errors import ErrorLevel

from tablellm.engines.functions import BUILT_FROM_OTHERS, FUNCTIONS, SYNONYMS
from tablellm.errors import QueryRefused

_LONGEST_CALL = 200_000  # a spelling may repeat an argument, so nested calls double in length


@dataclass(frozen=True)
class Target:
    name: str
    dialect: str
    column: int  # of the table of functions

    def write(self, node: exp.Expr) -> str:
        return node.sql(self.dialect, identify=True, comments=False, unsupported_level=ErrorLevel.RAISE)

    def quote(self, name: str) -> str:
        return exp.to_identifier(name, quoted=True).sql(self.dialect)

    def require(self, name: str) -> None:
        """Refuse a function that is not on the list."""
        listed = {signature.partition("/")[0] for signature, each in FUNCTIONS.items() if each[self.column]}
        if SYNONYMS.get(name, name) not in listed | BUILT_FROM_OTHERS:
            similar = get_close_matches(name, sorted(each for each in listed if each.isidentifier()))
            hint = f" Similar ones that can: {', '.join(similar)}." if similar else ""
            raise QueryRefused(f"{name}() is not among the functions that can run on {self.name}.{hint}")

    def call(self, name: str, *arguments: exp.Expr | str) -> exp.Expr:
        """Finished SQL for a listed function. An argument given as text must be SQL of our own."""
        name = SYNONYMS.get(name, name)
        spellings = FUNCTIONS.get(f"{name}/{len(arguments)}") or FUNCTIONS.get(f"{name}/*")
        if not spellings or not (template := spellings[self.column]):
            raise QueryRefused(f"{name}() with {len(arguments)} argument(s) cannot run on {self.name}.")
        texts = [each if isinstance(each, str) else self._operand(each) for each in arguments]
        text = template.format(*texts, all=", ".join(texts))
        if len(text) > _LONGEST_CALL:
            raise QueryRefused("The query is nested too deeply.")
        return exp.Var(this=text)

    def _operand(self, node: exp.Expr) -> str:
        is_bare = isinstance(node, exp.Column | exp.Literal | exp.Distinct | exp.Order | exp.Paren)
        return self.write(node) if is_bare else f"({self.write(node)})"


POSTGRES = Target("PostgreSQL", "postgres", 0)
SPARK = Target("Spark", "spark", 1)
