"""The DuckDB functions that may run on a server, each as PostgreSQL and as Spark spell it. No other is ever sent.

A key is name/number of arguments. A name with a space in it is a piece of syntax, which `meaning` asks for.
"""

Spellings = tuple[str | None, str | None]


def _alike(names: str) -> dict[str, Spellings]:
    return {f"{name}/*": (f"{name}({{all}})",) * 2 for name in names.split()}


def _both(template: str) -> Spellings:
    return template, template


def _picked(order: str, spark: str) -> Spellings:
    kept = "FILTER (WHERE {0} IS NOT NULL AND {1} IS NOT NULL)"
    return f"(array_agg({{0}} ORDER BY {{1}} {order}) {kept})[1]", f"{spark}({{0}}, {{1}}) {kept}"


def _field(postgres: str, spark: str | None = None) -> Spellings:
    return f"CAST(floor(extract({postgres} FROM {{0}})) AS BIGINT)", spark or f"CAST({postgres}({{0}}) AS BIGINT)"


_NUMBER = "'^ *[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]{{1,2}})? *$'"
_DAY = "'^ *[0-9]{{4}}-(0?[1-9]|1[0-2])-(0?[1-9]|[12][0-9]|3[01])([ T][0-9]{{1,2}}:[0-9:.]+)? *$'"

_AGGREGATES: dict[str, Spellings] = {
    **_alike("bool_and bool_or corr covar_pop covar_samp regr_intercept regr_r2 regr_slope"),
    **_alike("stddev stddev_pop stddev_samp var_pop var_samp variance"),
    "mean/1": _both("avg({0})"),
    "count_if/1": ("count(CASE WHEN {0} THEN 1 END)", "count_if({0})"),
    "any_value/1": _both("min({0})"),
    "first/1": ("(array_agg({0}))[1]", "first({0})"),
    "arg_max/2": _picked("DESC", "max_by"),
    "arg_min/2": _picked("ASC", "min_by"),
    "median/1": ("percentile_cont(0.5) WITHIN GROUP (ORDER BY {0})", "median({0})"),
    "quantile_cont/2": ("percentile_cont({1}) WITHIN GROUP (ORDER BY {0})", "percentile({0}, {1})"),
    "quantile_disc/2": _both("percentile_disc({1}) WITHIN GROUP (ORDER BY {0})"),
    "mode/1": ("mode() WITHIN GROUP (ORDER BY {0})", "mode({0})"),
}
FUNCTIONS: dict[str, Spellings] = {
    **_AGGREGATES,
    **_alike("row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value"),
    # Numbers
    **_alike("abs ceil floor sign sqrt exp ln log10 power pi sin cos tan radians degrees greatest least nullif"),
    "log2/1": _both("(ln({0}) / ln(2))"),
    "round/1": ("round(CAST({0} AS NUMERIC))", "round({0})"),
    "round/2": ("round(CAST({0} AS NUMERIC), CAST({1} AS INT))", "round({0}, {1})"),
    "trunc/1": ("trunc({0})", "(sign({0}) * floor(abs({0})))"),
    "true division/2": ("(CAST({0} AS FLOAT8) / NULLIF({1}, 0))", "(CAST({0} AS DOUBLE) / NULLIF({1}, 0))"),
    "whole division/2": ("div(CAST({0} AS NUMERIC), CAST({1} AS NUMERIC))", "({0} div {1})"),
    "remainder of/2": ("mod(CAST({0} AS NUMERIC), CAST({1} AS NUMERIC))", "mod({0}, {1})"),
    # Text
    **_alike("lower upper length replace reverse concat_ws"),
    "concat/*": ("concat({all})", "concat_ws('', {all})"),
    "ltrim/1": _both("ltrim({0})"),
    "rtrim/1": _both("rtrim({0})"),
    "left/2": ("left({0}, CAST({1} AS INT))", "left({0}, CASE WHEN {1} < 0 THEN length({0}) + {1} ELSE {1} END)"),
    "right/2": ("right({0}, CAST({1} AS INT))", "right({0}, CASE WHEN {1} < 0 THEN length({0}) + {1} ELSE {1} END)"),
    "substr/2": (
        "substr({0}, CAST(CASE WHEN {1} < 0 THEN length({0}) + {1} + 1 ELSE {1} END AS INT))",
        "substr({all})",
    ),
    "substr/3": (
        "substr({0}, CAST(CASE WHEN {1} < 0 THEN length({0}) + {1} + 1 ELSE {1} END AS INT), CAST({2} AS INT))",
        "substr({0}, {1}, CASE WHEN {1} = 0 THEN {2} - 1 ELSE {2} END)",
    ),
    "instr/2": ("strpos({0}, {1})", "instr({0}, {1})"),
    "contains/2": ("(strpos({0}, {1}) > 0)", "contains({0}, {1})"),
    "starts_with/2": ("starts_with({0}, {1})", "startswith({0}, {1})"),
    "ends_with/2": ("(right({0}, length({1})) = {1})", "endswith({0}, {1})"),
    "split_part/3": ("split_part({0}, {1}, CAST({2} AS INT))", "split_part({all})"),
    "regexp_matches/2": (r"({0} ~ replace(replace({1}, '\PL', '[^[:alpha:]]'), '\b', '\y'))", "({0} RLIKE {1})"),
    "byte order/1": ('{0} COLLATE "C"', "{0}"),
    "plain pattern/1": (r"replace({0}, '\', '\\')", r"replace({0}, '\\', '\\\\')"),
    "row text/*": ("CAST(ROW({all}) AS TEXT)", "CAST(struct({all}) AS STRING)"),
    # Conversions
    "cast to/2": _both("CAST({0} AS {1})"),
    "try number/2": (
        f"CAST(CAST(CASE WHEN {{0}} ~ {_NUMBER} THEN {{0}} END AS NUMERIC) AS {{1}})",
        "try_cast({0} AS {1})",
    ),
    "try date/2": (f"CAST(CASE WHEN {{0}} ~ {_DAY} THEN {{0}} END AS {{1}})", "try_cast({0} AS {1})"),
    # Dates
    **{f"{name}/1": _field(name) for name in ("year", "quarter", "month", "day", "hour", "minute", "second")},
    "week/1": _field("week", "weekofyear({0})"),
    "dayofweek/1": _field("dow", "(dayofweek({0}) - 1)"),
    "isodow/1": _field("isodow", "(weekday({0}) + 1)"),
    "dayofyear/1": _field("doy", "dayofyear({0})"),
    "epoch/1": ("extract(epoch FROM {0})", "(timestampdiff(MICROSECOND, TIMESTAMP_NTZ '1970-01-01', {0}) / 1e6)"),
    "monthname/1": ("to_char({0}, 'FMMonth')", "date_format({0}, 'MMMM')"),
    "dayname/1": ("to_char({0}, 'FMDay')", "date_format({0}, 'EEEE')"),
    "strftime/2": ("to_char({0}, {1})", "date_format({0}, {1})"),
    "date_trunc/2": ("date_trunc({0}, CAST({1} AS TIMESTAMP))", "CAST(date_trunc({0}, {1}) AS TIMESTAMP_NTZ)"),
    "date/1": _both("CAST({0} AS DATE)"),
    "today/0": _both("CURRENT_DATE"),
    "now/0": ("LOCALTIMESTAMP", "localtimestamp()"),
    "last_day/1": ("CAST(date_trunc('month', {0}) + INTERVAL '1 month -1 day' AS DATE)", "last_day({0})"),
    "make_date/3": ("make_date(CAST({0} AS INT), CAST({1} AS INT), CAST({2} AS INT))", "make_date({all})"),
    "days between/2": ("(CAST({1} AS DATE) - CAST({0} AS DATE))", "datediff({1}, {0})"),
    "add days/2": ("({0} + CAST({1} AS INT))", "date_add({0}, CAST({1} AS INT))"),
    "interval of/2": _both("({0} * INTERVAL {1})"),
}
AGGREGATE_SYNONYMS = {
    **{"argmax": "arg_max", "max_by": "arg_max", "argmin": "arg_min", "min_by": "arg_min"},
    **{"countif": "count_if", "quantile": "quantile_disc", "arbitrary": "first"},
}
SYNONYMS = {
    **AGGREGATE_SYNONYMS,
    **{"ceiling": "ceil", "pow": "power", "log": "log10", "mod": "remainder of", "len": "length"},
    **{"lcase": "lower", "ucase": "upper", "strpos": "instr", "prefix": "starts_with", "suffix": "ends_with"},
    **{"dayofmonth": "day", "weekofyear": "week", "dow": "dayofweek", "weekday": "dayofweek", "doy": "dayofyear"},
    **{"datetrunc": "date_trunc", "datepart": "date_part", "datediff": "date_diff"},
}
AGGREGATES = {*(signature.partition("/")[0] for signature in _AGGREGATES), *AGGREGATE_SYNONYMS}
BUILT_FROM_OTHERS = {"date_part", "date_diff"}

# strftime's codes. Any other is refused.
DATE_CODES: dict[str, tuple[str, str]] = {
    **{"%Y": ("YYYY", "yyyy"), "%y": ("YY", "yy"), "%m": ("MM", "MM"), "%-m": ("FMMM", "M")},
    **{"%d": ("DD", "dd"), "%-d": ("FMDD", "d"), "%j": ("DDD", "DDD"), "%B": ("FMMonth", "MMMM"), "%b": ("Mon", "MMM")},
    **{"%A": ("FMDay", "EEEE"), "%a": ("Dy", "EEE"), "%H": ("HH24", "HH"), "%I": ("HH12", "hh")},
    **{"%M": ("MI", "mm"), "%S": ("SS", "ss"), "%p": ("AM", "a")},
}
