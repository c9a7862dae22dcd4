import pytest
from scripted import ScriptedModel

import tablellm

SALES = """date,region,product,quantity,price,revenue
2024-01-05,West,Desk,1,100,100
2024-01-20,East,Lamp,2,20,40
2024-02-03,East,Desk,3,100,300
2024-03-11,West,Pen,10,1,10
2025-01-09,West,Lamp,4,20,80
2025-02-14,North,Pen,5,1,5
2025-03-01,,Desk,2,100,200
"""


@pytest.fixture
def sales(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "sales.csv"
    path.write_text(SALES)
    return path


@pytest.fixture
def open_chat(sales):
    """A chat, and the scripted model behind it."""

    def start(*script, small=False, beams=False, repeat=False, **settings):
        model = ScriptedModel(*script, small=small, beams=beams, repeat=repeat)
        return tablellm.Chat(sales, model=model, **settings), model

    return start
