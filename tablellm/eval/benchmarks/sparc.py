"""SParC (Yu et al., 2019): dialogues on Spider's databases. Only the turns after the first are scored."""

from tablellm.eval.benchmarks.base import Question, read_json
from tablellm.eval.benchmarks.hardness import hardness
from tablellm.eval.benchmarks.spider import Spider


class Sparc(Spider):
    """The dev set's databases, in alphabetical order, go to the two splits in turn."""

    name = "sparc"
    splits = ("report", "tune")
    marker = "dev_gold.txt"
    archive = None

    def questions(self) -> list[Question]:
        dialogues = read_json(self.folder / "dev.json")
        names = sorted({dialogue["database_id"] for dialogue in dialogues})[self.splits.index(self.split) :: 2]
        own = self.folder / "database"
        databases = own if own.is_dir() else self.folder.parent / "spider" / "database"
        return [
            Question(
                f"dev-{number}-{index + 1}",
                turn["utterance"],
                (databases / name / f"{name}.sqlite",),
                turn["query"],
                {"db": name, "level": hardness(turn["query"]), "turn": str(index + 1)},
                dialogue=f"dev-{number}",
                earlier=tuple(before["utterance"] for before in dialogue["interaction"][:index]),
            )
            for number, dialogue in enumerate(dialogues)
            if (name := dialogue["database_id"]) in names
            for index, turn in enumerate(dialogue["interaction"])
            if index
        ]
