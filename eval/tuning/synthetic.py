"""What the data sets in tables.py are made with: declared columns, made-up names, days and seeded chance.

A column is declared as `name=Header@style`: `name` is what the SQL in questions/ calls it, while the header and the
style are how the CSV file shows it.
"""

from collections.abc import Callable
from datetime import date, timedelta
from random import Random
from typing import NamedTuple

STYLES = {
    "": str,
    "usd": "${:,.2f}".format,
    "usd0": "${:,}".format,
    "commas": "{:,}".format,
    "cents": "{:.2f}".format,
    "pct": "{}%".format,
    "us": lambda day: f"{day.month}/{day.day}/{day.year}",
    "uk": "{:%d/%m/%Y}".format,
    "mon": "{:%d %b %Y}".format,
    "yesno": lambda flag: "Yes" if flag else "No",
    "yn": lambda flag: "Y" if flag else "N",
    "01": lambda flag: str(int(flag)),
    "tf": lambda flag: str(flag).upper(),
}


class Column(NamedTuple):
    name: str
    header: str
    show: Callable[..., str]


class Table(NamedTuple):
    columns: list[Column]
    rows: list[tuple]


def table(spec, rows):
    columns = []
    for part in spec.split("|"):
        name, _, rest = part.partition("=")
        header, _, style = rest.partition("@")
        columns.append(Column(name, header, STYLES[style]))
    return Table(columns, rows)


def words(text):
    return text.split(", ")


FIRST = words("Amara, Ben, Carla, Dev, Elin, Farid, Greta, Hugo, Ines, Jonas, Keiko, Liam, Mona, Nils, Olga, Pablo")
FIRST += words("Quinn, Rosa, Sam, Tariq, Uma, Viktor, Wendy, Yusuf, Zoe")
LAST = words("Abbott, Brandt, Castillo, Dunne, Eze, Fontaine, Gupta, Haddad, Ito, Jensen, Kowalski, Lund, Moreau")
LAST += words("Novak, Okafor, Petrov, Reyes, Sato, Tran, Varga, Walsh, Young")
STEMS = words("Alder, Birch, Cedar, Dove, Elm, Fox, Glen, Hazel, Iron, Juniper, King, Lark, Maple, North, Oak, Pine")
PLACES = [stem + end for stem in STEMS for end in words("brook, field, ford, gate, haven, ridge, ton, wood")]


class Dice(Random):
    def pick(self, options, *weights):
        return self.choices(words(options) if isinstance(options, str) else options, weights or None)[0]

    def number(self, low, high, digits=1):
        return round(self.uniform(low, high), digits)

    def chance(self, probability):
        return self.random() < probability

    def blank(self, value, probability):
        return None if self.chance(probability) else value

    def day(self, first, last):
        return self.choice(days(first, last))

    def days(self, count, first, last):
        return sorted(self.choices(days(first, last), k=count))

    def people(self, count):
        return self.sample([f"{first} {last}" for first in FIRST for last in LAST], count)


def days(first, last):
    start, end = date.fromisoformat(first), date.fromisoformat(last)
    return [start + timedelta(n) for n in range((end - start).days + 1)]


def summer(day):
    """From 0 at New Year to 1 at midsummer."""
    return 1 - abs(day.timetuple().tm_yday - 183) / 183
