import csv
import json
import re

import pytest
from scripted import ScriptedModel


@pytest.fixture
def sales(examples):
    """The example's rows as text, to be damaged."""
    with (examples / "sales.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def answering():
    """A model that answers each numbered value with `answer(value)`. A list gives one answer a sample."""

    def make(answer, **abilities):
        def reply(request):
            values = [json.loads(text) for text in re.findall(r'^\d+\. (".*")$', request.messages[-1].content, re.M)]
            model.asked += values
            answers = [each if isinstance(each := answer(value), list) else [each] for value in values]
            return [
                "\n".join(f"{number}. {each[sample % len(each)]}" for number, each in enumerate(answers, 1))
                for sample in range(request.n)
            ]

        model = ScriptedModel(reply, repeat=True, **abilities)
        model.asked = []
        return model

    return make
