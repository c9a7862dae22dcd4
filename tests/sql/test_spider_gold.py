import runpy
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def figures(data):
    script = runpy.run_path(str(Path(__file__).parents[2] / "eval/replay_spider.py"))
    return script["replay_gold"](data)


@pytest.mark.parametrize("path", ["engine", "written back"])
def test_gold_queries_give_sqlites_result(figures, path):
    assert figures["total"] >= 972
    agreeing = figures[f"{path}: same"] + figures[f"{path}: another of the rows tied under LIMIT"]
    assert agreeing >= 0.97 * figures["total"]
