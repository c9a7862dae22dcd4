import base64

import nbformat
from nbclient import NotebookClient


def test_a_notebook_shows_answers_and_charts(sales, serve, monkeypatch, tmp_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    server = serve("SELECT region, SUM(revenue) FROM sales WHERE product = 'Lamp' GROUP BY 1")
    cells = [
        f"import tablellm; chat = tablellm.Chat({str(sales)!r}, **{server.settings!r})",
        "answer = chat.ask('Lamp revenue by region?'); answer",
        "answer.plot()",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, timeout=120, kernel_name="python3").execute()
    page = notebook.cells[1].outputs[-1].data["text/html"]
    assert all(text in page for text in ("answered", "for each region", "SELECT region", "<mark>Lamp</mark>"))
    assert "<mark>2024" not in page
    assert base64.b64decode(notebook.cells[2].outputs[-1].data["image/png"]).startswith(b"\x89PNG")
