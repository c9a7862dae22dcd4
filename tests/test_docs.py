import io
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest

from tablellm.cli.main import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)[^)]*\)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def stand_in(body):
    """Replies in the form that each prompt asks for. The examples prove that calls and flags exist, not answers."""
    text = body["messages"][-1]["content"]
    if numbers := re.findall(r"^(\d+)\. ", text, re.M):
        return "\n".join(f"{number}. yes" for number in numbers)
    return "SELECT region, sum(revenue) FROM sales GROUP BY region"


@pytest.fixture
def clone(serve, examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TABLELLM_MODEL", "openai:fake")
    monkeypatch.setenv("TABLELLM_BASE_URL", serve(stand_in).url)
    monkeypatch.setattr("sys.stdin", io.StringIO())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, clone, capsys):
    """All that use the sample files. The others need a GPU, a server or a benchmark, so their syntax is checked."""
    for language, text in blocks(page):
        if language == "toml":
            tomllib.loads(text)
            Path("stages.toml").write_text(text)
        elif language == "python":
            code = compile(text, page.name, "exec")
            if '"examples' in text:
                exec(code, {})
        else:
            for command in re.findall(r"tablellm (\w+ [^#\n]*\bexamples\b[^#\n]*)", text.replace("\\\n", "")):
                assert main(shlex.split(command)) in (0, 3), capsys.readouterr().err
