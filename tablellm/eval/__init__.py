"""Measure accuracy on WikiTQ, TabFact, Spider or your own questions."""

from tablellm.eval.api import estimate, evaluate, merge, read_run, score
from tablellm.eval.calibrate import calibrate
from tablellm.eval.comparison import Comparison, compare
from tablellm.eval.record import Record
from tablellm.eval.report import Report
from tablellm.eval.spending import Estimate
from tablellm.eval.tasks import evaluate_task

__all__ = [
    "Comparison",
    "Estimate",
    "Record",
    "Report",
    "calibrate",
    "compare",
    "estimate",
    "evaluate",
    "evaluate_task",
    "merge",
    "read_run",
    "score",
]
