"""What users teach: a glossary, and questions with the queries that they confirmed. Both are TOML files."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tablellm.errors import SettingsError
from tablellm.grounding.words import GLUE, split, stems
from tablellm.output.files import write_file
from tablellm.settings import read_toml

FORMAT = 1
_SECTIONS = ("columns", "synonyms", "definitions")
_SIGNS = {"times": "*", "multiplied by": "*", "divided by": "/", "minus": "-", "plus": "+"}
_MOST_LINES = 40
_LEAST_LIKENESS = 0.4


@dataclass(frozen=True)
class Glossary:
    columns: Mapping[str, str] = field(default_factory=dict)  # a column, or table.column -> what it holds
    terms: Mapping[str, str] = field(default_factory=dict)  # a synonym or a defined term -> what it stands for

    def spell_out(self, question: str, depth: int = 3) -> tuple[str, list[str]]:
        """The question with each term replaced by its meaning, and the terms that it used."""
        words, pieces, used, place = split(question), [], [], 0
        longest_first = sorted(self.terms, key=lambda term: -len(stems(term)))
        for index, word in enumerate(words):
            for term in longest_first if word.start >= place else ():
                span = words[index : index + len(stems(term))]
                if span and tuple(each.stem for each in span) == stems(term):
                    meaning, inner = self._meaning(term, depth)
                    pieces += [question[place : word.start], meaning]
                    used += [term, *inner]
                    place = span[-1].end
                    break
        return "".join([*pieces, question[place:]]), list(dict.fromkeys(used))

    def _meaning(self, term: str, depth: int) -> tuple[str, list[str]]:
        meaning = re.sub(rf" ({'|'.join(_SIGNS)}) ", lambda match: f" {_SIGNS[match[1]]} ", self.terms[term])
        others = Glossary(terms={name: text for name, text in self.terms.items() if name != term})
        meaning, used = others.spell_out(meaning, depth - 1) if depth else (meaning, [])
        return f"({meaning})" if re.search(r" [-+*/] ", meaning) else meaning, used

    def lines(self, question: str) -> list[str]:
        """For a prompt: the whole glossary if it is short, and otherwise the part nearest to the question."""
        lines = [f"Column {name}: {text}" for name, text in self.columns.items()]
        lines += [f'"{term}" means {text}' for term, text in self.terms.items()]
        asked = _content(f"{question} {self.spell_out(question)[0]}")
        nearest = set(sorted(lines, key=lambda line: -len(asked & _content(line)))[:_MOST_LINES])
        return [line for line in lines if line in nearest]


@dataclass(frozen=True)
class Taught:
    question: str
    sql: str

    def asks(self, question: str) -> bool:
        return _normal(self.question) == _normal(question)

    def likeness(self, question: str) -> float:
        own, other = _content(self.question), _content(question)
        return len(own & other) / (len(own | other) or 1)


def nearest(examples: list[Taught], question: str, count: int) -> list[Taught]:
    """The nearest last."""
    like = [example for example in examples if example.likeness(question) >= _LEAST_LIKENESS]
    return sorted(like, key=lambda example: example.likeness(question))[-count:]


def read_glossary(path: str | Path | None) -> Glossary:
    content = _read(path, _SECTIONS)
    for section, entries in content.items():
        if not isinstance(entries, dict) or not all(isinstance(text, str) and text for text in entries.values()):
            raise SettingsError(f'In {path}, each line of [{section}] is name = "text". Quote a name with a dot.')
    return Glossary(content.get("columns", {}), content.get("synonyms", {}) | content.get("definitions", {}))


def read_examples(path: str | Path | None) -> list[Taught]:
    entries = _read(path, ("examples",)).get("examples", [])
    if not isinstance(entries, list) or not all(
        isinstance(entry, dict) and isinstance(entry.get("question"), str) and isinstance(entry.get("sql"), str)
        for entry in entries
    ):
        raise SettingsError(f'In {path}, each [[examples]] needs question = "..." and sql = "...".')
    return [Taught(entry["question"], entry["sql"]) for entry in entries]


def write_glossary(path: str | Path, columns: Mapping[str, str], comment: str, overwrite: bool) -> Path:
    import tomlkit

    text = f"# {comment}\n{tomlkit.dumps({'format': FORMAT, 'columns': columns})}"
    return write_file(path, text.encode(), overwrite)


def add_definition(path: Path, term: str, meaning: str) -> None:
    read_glossary(path if path.exists() else None)
    document = _open(path)
    document.get("synonyms", {}).pop(term, None)
    document.setdefault("definitions", {})[term] = meaning
    write_file(path, document.as_string().encode(), overwrite=True)


def add_example(path: Path, example: Taught) -> None:
    """It replaces an earlier one for the same question."""
    import tomlkit

    known = read_examples(path if path.exists() else None)
    document = _open(path)
    entries = document.setdefault("examples", tomlkit.aot())
    same = [entry for entry, old in zip(entries, known, strict=True) if old.asks(example.question)]
    for entry in same:
        entry["sql"] = example.sql
    if not same:
        entries.append({"question": example.question, "sql": example.sql})
    write_file(path, document.as_string().encode(), overwrite=True)


def _open(path: Path) -> Any:
    """With the user's comments and layout."""
    import tomlkit

    return tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else f"format = {FORMAT}\n")


def _read(path: str | Path | None, sections: tuple[str, ...]) -> dict[str, Any]:
    content = read_toml(Path(path).expanduser()) if path else {}
    if content.pop("format", FORMAT) != FORMAT:
        raise SettingsError(f"{path} is not in format {FORMAT}, which this tablellm reads.")
    if unknown := content.keys() - set(sections):
        raise SettingsError(
            f"{path} has {min(unknown)!r}, but only these sections belong there: {', '.join(sections)}."
        )
    return content


def _normal(question: str) -> str:
    return " ".join(question.casefold().split()).rstrip("?.! ")


def _content(text: str) -> set[str]:
    return {word.stem for word in split(text) if word.text.lower() not in GLUE}
