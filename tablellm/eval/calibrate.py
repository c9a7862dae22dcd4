"""Fit `confidence` for a run's model and strategy, from that run's records."""

from pathlib import Path

from tablellm.calibration import curve_key, fit_curve, own_file, with_curve
from tablellm.errors import InputError
from tablellm.eval.benchmarks import BENCHMARKS
from tablellm.eval.report import Report
from tablellm.output.files import write_file

LEAST_ANSWERS = 30


def calibrate(report: Report) -> Path:
    """Later answers of this model and strategy get a confidence. Returns the file that keeps the fit."""
    settings = report.plan.settings
    answers = [
        (record.answer.get("score"), record.status == "answered", record.scored and record.correct)
        for record in report.asked
        if record.status in ("answered", "unsure") and record.answer.get("row_count")
    ]
    if len(answers) < LEAST_ANSWERS:
        raise InputError(f"Calibrating takes {LEAST_ANSWERS} answers with a result, and this run has {len(answers)}.")
    key = curve_key(settings["model"]["name"], settings["strategy"], BENCHMARKS[settings["benchmark"]].task)
    path = own_file()
    path.parent.mkdir(parents=True, exist_ok=True)
    write_file(path, with_curve(path, key, fit_curve(answers)), overwrite=True)
    return path
