"""A report's figures in words, for the terminal and the page alike."""

from typing import Any

BREAKDOWNS = {"by_level": "Level", "by_row_order": "Row order", "by_table_size": "Table size"}
RUN_HEADINGS = ("Run", "Right (95% interval)", "Coverage", "Right if answered", "Calls", "Tokens", "Seconds")
PAIR_HEADINGS = ("Paired with the first", "Gained", "Lost", "Change in points", "95% interval", "p (McNemar)")

Figures = dict[str, Any]


def share(tally: Figures) -> str:
    if not tally["total"]:
        return "none"
    low, high = (f"{100 * bound:.1f}" for bound in tally["interval"])
    return f"{tally['correct']:,} of {tally['total']:,}, {tally['accuracy']:.1%} ({low} to {high})"


def subject(report: Figures) -> str:
    settings = report["settings"]
    if "predictions" in settings:
        return str(settings["predictions"])
    parts = [settings["strategy"], settings["model"].get("name"), settings["shuffle"] and "shuffled"]
    return ", ".join(filter(None, [*parts, settings["shard"] and f"shard {settings['shard']}"]))


def summary(report: Figures) -> list[tuple[str, str | None]]:
    answered, unanswerable, each = report["answered"], report["unanswerable"], report["per_question"]
    fared = "of {total}, {unanswerable} declined, {unsure} unsure, {answered} answered anyway, {error} failed"
    return [
        ("Run", f"{report['benchmark']} {report['split']}, {subject(report)}"),
        ("Unfinished", report["remaining"] and f"{report['remaining']:,} question(s) to go"),
        ("Right (95% interval)", share(report)),
        ("Marked answered", answered and f"{answered['coverage']:.1%} of questions; right: {share(answered)}"),
        ("Unanswerable, apart", unanswerable and fared.format_map(unanswerable)),
        ("Errors", report["errors"] and f"{report['errors']:,}, counted as wrong"),
        ("Skipped", report["skipped"] and f"{report['skipped']:,}"),
        ("A question", each and _spending(each)),
        ("Cost", report["usage"]["cost"] and f"{report['usage']['cost']:,.4f}"),
    ]


def run_cells(run: Figures) -> list[str]:
    answered, each = run["answered"] or {}, run["per_question"] or {}
    figures = [(answered.get(name), ".1%") for name in ("coverage", "accuracy")]
    figures += [(each.get("calls"), ".2f"), (each.get("tokens"), ",.0f"), (each.get("seconds"), ".2f")]
    return [run["name"], share(run), *("-" if value is None else format(value, spec) for value, spec in figures)]


def pair_cells(pair: Figures) -> list[str]:
    name = pair["run"] if pair["questions"] == "all" else f"{pair['run']}, the {pair['total']:,} {pair['questions']}"
    low, high, change = (f"{100 * value:+.1f}" for value in (*pair["interval"], pair["difference"]))
    return [name, f"{pair['gained']:,}", f"{pair['lost']:,}", change, f"{low} to {high}", f"{pair['p_value']:.2g}"]


def _spending(each: Figures) -> str:
    tokens = "{tokens:,.0f} tokens ({prompt_tokens:,.0f} in, of which {cached_tokens:,.0f} cached)".format_map(each)
    if each["seconds"] is None:
        return f"{each['calls']:.2f} calls, {tokens}; not timed, since replies came from the cache"
    return f"{each['calls']:.2f} calls, {tokens}, {each['seconds']:.2f} s ({each['timed_questions']:,} timed)"
