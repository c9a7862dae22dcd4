"""A table whose rows and names are known, but whose text is not yet typed."""

from dataclasses import dataclass, field

from tablellm.tables.table import ColumnType, ForeignKey
from tablellm.tables.types.reading import Habits

TEXT = "VARCHAR"
FIXED_TEXT = "TEXT"  # the same type to DuckDB; we take it as it stands
_NARROW_INTEGERS = ("TINYINT", "SMALLINT", "INTEGER", "UTINYINT", "USMALLINT", "UINTEGER")
_COLUMN_TYPES: dict[ColumnType, tuple[str, ...]] = {
    "integer": (*_NARROW_INTEGERS, "BIGINT", "UBIGINT", "HUGEINT", "UHUGEINT"),
    "decimal": ("DECIMAL", "DOUBLE", "FLOAT"),
    "boolean": ("BOOLEAN",),
    "date": ("DATE",),
    "timestamp": ("TIMESTAMP",),
    "time": ("TIME",),
    "nested": ("STRUCT", "MAP", "UNION", "BLOB", "VARIANT", "GEOMETRY"),
}


@dataclass(frozen=True)
class Field:
    name: str
    cell: str  # the column of the draft's relation
    type: str = TEXT  # as DuckDB names it; only text is typed further
    unit: str | None = None


@dataclass
class Draft:
    relation: str
    fields: list[Field]
    name: str = ""
    owner: str = ""  # the file or folder whose name prefixes this one's if it is taken
    source: str = ""
    label: str = ""  # tells its rows from the others', if drafts of one shape are joined
    is_joinable: bool = True
    caption: str | None = None
    habits: Habits = field(default_factory=Habits)
    notes: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    doubt: str | None = None  # about every column but the first
    totals: str | None = None  # a relation of the same columns
    primary_key: tuple[str, ...] = ()
    lists: list[tuple["Draft", ForeignKey]] = field(default_factory=list)  # nested in it; the key's table is blank


def cleaned(cell: str) -> str:
    """SQL for text without padding, NULs or no-break spaces, with composed accents, and NULL if nothing is left."""
    thorough = (
        f"trim(nfc_normalize(translate({cell}, chr(160) || chr(0) || chr(65279), ' ')), E' \\t\\r\\n' || chr(12288))"
    )
    # Most cells are bare ASCII, which this tells at a third of a pattern's cost.
    is_bare = f"strlen({cell}) = length({cell}) AND {cell} >= '!' AND unicode(({cell})[-1]) > 32"
    return f"CASE WHEN {is_bare} AND NOT contains({cell}, chr(0)) THEN {cell} ELSE nullif({thorough}, '') END"


def column_type(duckdb_type: str) -> ColumnType:
    if duckdb_type.endswith("]"):
        return "nested"
    return next((kind for kind, names in _COLUMN_TYPES.items() if duckdb_type.startswith(names)), "text")


def widened(cell: str, duckdb_type: str) -> str:
    """SQL for a typed column, in a type wide enough to multiply in. Frames write NaN for a missing number."""
    if duckdb_type in _NARROW_INTEGERS:
        return f"{cell}::BIGINT"
    if duckdb_type.startswith("DECIMAL") and duckdb_type.endswith(")"):
        return f"{cell}::DECIMAL(38,{duckdb_type.partition(',')[2]}"
    if duckdb_type in ("DOUBLE", "FLOAT"):
        return f"nullif({cell}, 'NaN')"
    if duckdb_type == "TIMESTAMP WITH TIME ZONE":  # or answers would follow the machine's zone
        return f"timezone('UTC', {cell})"
    return cell
