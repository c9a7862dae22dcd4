"""From a word for a people to the words of their country's name: "Dutch" to "Netherlands"."""

from functools import cache

from tablellm.grounding.words import stems

_PEOPLES = """
    american=United States, british=United Kingdom, english=England, scottish=Scotland, welsh=Wales, irish=Ireland,
    french=France, dutch=Netherlands, swiss=Switzerland, spanish=Spain, danish=Denmark, swedish=Sweden, finnish=Finland,
    norwegian=Norway, polish=Poland, greek=Greece, portuguese=Portugal, turkish=Turkey, czech=Czech Republic,
    german=Germany, thai=Thailand, filipino=Philippines, peruvian=Peru, russian=Russia, korean=Korea
"""
_IRREGULAR = dict(pair.strip().split("=") for pair in _PEOPLES.split(","))
# The ending of a people's word, and what their country's name may have in its place.
_ENDINGS = {"n": ("",), "ian": ("", "y", "a", "e", "ium"), "an": ("", "o", "e"), "ese": ("", "a"), "i": ("",)}


def country_of(word: str) -> str | None:
    word = word.lower().removesuffix("s") if word.lower().endswith("ans") else word.lower()
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    guesses = [
        word.removesuffix(ending) + other
        for ending, others in _ENDINGS.items()
        if word.endswith(ending) and len(word) > 4
        for other in others
    ]
    return next((guess.title() for guess in guesses if guess in _countries()), None)


def country_stems(word: str) -> tuple[str, ...]:
    return stems(country_of(word) or "")


@cache
def _countries() -> frozenset[str]:
    import pycountry

    return frozenset(getattr(country, "common_name", country.name).lower() for country in pycountry.countries)
