"""Compare runs on the questions that they share, each against the first."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tablellm.errors import InputError
from tablellm.eval.api import read_run
from tablellm.eval.page import render_page
from tablellm.eval.record import FORMAT, Record
from tablellm.eval.report import Report
from tablellm.eval.stats import difference_interval, mcnemar_p
from tablellm.output.files import check_target, write_file

_PAGE_MARK = b": tablellm evaluation</title>"


@dataclass(frozen=True)
class Comparison:
    runs: dict[str, Report]  # by name, each cut down to the shared questions, in one order
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        """The comparison as `--json` prints it."""
        (baseline, first), *others = self.runs.items()
        pairs = []
        for name, run in others:
            records = list(zip(first.scored, run.scored, strict=True))
            groups = {"all": records}
            is_shuffled = first.plan.settings.get("shuffle") or run.plan.settings.get("shuffle")
            if is_shuffled and any(record.needs_row_order for record in first.scored):
                groups["independent of row order"] = [pair for pair in records if not pair[0].needs_row_order]
            pairs += [
                {"run": name, "baseline": baseline, "questions": label, **_paired_test(group)}
                for label, group in groups.items()
                if group
            ]
        runs = [{"name": name, **run.to_dict()} for name, run in self.runs.items()]
        return {"format": FORMAT, "total": first.total, "runs": runs, "pairs": pairs, "notes": self.notes}

    def write_html(self, path: str | Path) -> None:
        """Write one page that needs no other file and no network. It replaces an earlier page, but no other file."""
        page = render_page(self.to_dict(), self.runs).encode(errors="replace")
        write_file(check_page_target(path), page, overwrite=True)


def check_page_target(path: str | Path) -> Path:
    target = check_target(path, overwrite=True, suffixes=(".html", ".htm"))
    if target.exists() and _PAGE_MARK not in target.read_bytes()[:2000]:
        raise InputError(f"{target} exists, and is not a page that tablellm wrote. Give another name.")
    return target


def compare(*runs: Report | str | Path) -> Comparison:
    """Take reports, or the folders of runs."""
    reports = [run if isinstance(run, Report) else read_run(run) for run in runs]
    if not reports:
        raise InputError("There is nothing to compare: give the runs' folders.")
    if len(benchmarks := {report.plan.settings["benchmark"] for report in reports}) > 1:
        raise InputError(f"These runs are of different benchmarks: {', '.join(sorted(benchmarks))}.")
    # With the text and the gold in the key, a question edited between two runs is not paired.
    keyed = [
        {(each.id, each.question, repr(each.gold)): each for each in report.records if not each.skipped}
        for report in reports
    ]
    shared = [key for key in keyed[0] if all(key in records for records in keyed)]
    if not any(keyed[0][key].scored for key in shared):
        raise InputError("These runs share no question. Give them the same --split and --seed.")
    cut: dict[str, Report] = {}
    notes = []
    for name, report, records in zip(_names(reports), reports, keyed, strict=True):
        cut[name] = Report(replace(report.plan, size=len(shared)), [records[key] for key in shared], report.folder)
        if report.remaining:
            notes.append(f"{name} is unfinished, with {report.remaining:,} question(s) to go.")
        if len(records) > len(shared):
            notes.append(f"{name} has {len(records) - len(shared):,} more question(s), which are left out here.")
    return Comparison(cut, notes)


def _paired_test(pairs: list[tuple[Record, Record]]) -> dict[str, Any]:
    gained = sum(new.correct and not old.correct for old, new in pairs)
    lost = sum(old.correct and not new.correct for old, new in pairs)
    return {
        "total": len(pairs),
        "gained": gained,
        "lost": lost,
        "difference": (gained - lost) / len(pairs),
        "interval": [*difference_interval(gained, lost, len(pairs))],
        "p_value": mcnemar_p(gained, lost),
    }


def _names(reports: list[Report]) -> list[str]:
    names = [run.folder.resolve().name if run.folder else run.plan.settings["predictions"] for run in reports]
    return [f"{name} ({number})" if names.count(name) > 1 else name for number, name in enumerate(names, 1)]
