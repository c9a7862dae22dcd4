"""The real command in a pseudo-terminal, read through a terminal emulator."""

import os
import subprocess
import sys
import threading
import time

import pexpect
import pyte
import pytest

BY_REGION = "SELECT region, SUM(revenue) AS sold FROM sales WHERE region IS NOT NULL GROUP BY 1 ORDER BY 2 DESC"


class Terminal:
    def __init__(self, *arguments):
        self.screen = pyte.Screen(100, 300)
        self.stream = pyte.Stream(self.screen)
        command = ["-m", "tablellm", "chat", *map(str, arguments)]
        environment = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
        self.child = pexpect.spawn(sys.executable, command, env=environment, dimensions=(300, 100), encoding="utf-8")
        self.child.delaybeforesend = None
        self.wait_for_prompt("Ctrl-D leaves")

    @property
    def text(self):
        lines = (self.screen.buffer[row] for row in range(self.screen.cursor.y + 1))
        return "\n".join("".join(line[x].data for x in range(100)).rstrip() for line in lines)

    def wait(self, holds):
        deadline = time.monotonic() + 30
        while not holds(self.text):
            assert time.monotonic() < deadline, self.text
            if self.child.expect([r"(?s).+", pexpect.TIMEOUT], timeout=0.2) == 0:
                self.stream.feed(self.child.after)

    def wait_for_prompt(self, expected, start=0):
        self.wait(lambda text: expected in text[start:] and text.endswith("\n>"))

    def send(self, keys, expected):
        """Type, and wait until the expected text and the next prompt have come."""
        start = self.text.rfind("\n")
        self.child.send(keys)
        self.wait_for_prompt(expected, start)

    def type(self, keys, line):
        self.child.send(keys)
        self.wait(lambda text: line in "".join(text.splitlines()[-2:]))

    def leave(self):
        self.child.sendeof()
        self.child.expect(pexpect.EOF)
        self.child.close()
        assert self.child.exitstatus == 0


@pytest.fixture
def start(sales):
    opened = []

    def open_terminal(server, *arguments):
        opened.append(Terminal(*arguments, "--model", "openai:fake", "--base-url", server.url))
        return opened[-1]

    yield open_terminal
    for terminal in opened:
        terminal.child.close(force=True)


def test_a_working_session(start, serve, sales, tmp_path):
    server = serve(BY_REGION, BY_REGION.replace("region IS NOT NULL", "year(date) = 2024"))
    terminal = start(server, sales)
    assert "sales  7 rows" in terminal.text
    assert "Plot total revenue by month" in terminal.text
    terminal.send("Revenue by region?\r", "Status: answered")
    terminal.send("only 2024\r", "110")
    assert "Revenue by region?" in server.bodies[-1]["messages"][-1]["content"]
    terminal.send("/plot\r", "████")
    terminal.send("why?\r", "2024-01-05")
    terminal.send("/trace\r", "generate")
    terminal.send("/evidence\r", "These are all its rows")
    terminal.send("/usage\r", "whole chat")
    terminal.type("/edit\r", "sql> SELECT")
    terminal.send(" LIMIT 1\r", "Status: answered")
    terminal.send("/teach Best region of 2024?\r", "Kept this query")
    assert "LIMIT 1" in (tmp_path / "tablellm-examples.toml").read_text()
    terminal.send("/define takings means price times quantity\r", "Added.")
    terminal.send("/export my result.csv\r", "Saved")
    assert (tmp_path / "my result.csv").read_text().split() == ["region,sold", "East,340"]
    terminal.type("/export sales.csv\r", "Replace it?")
    terminal.send("\r", "left as it is")
    assert sales.read_text().startswith("date,")
    terminal.send("/save chat.json\r", "Saved")
    terminal.leave()

    terminal = start(server, "--resume", "chat.json")
    assert "only 2024" in terminal.text
    terminal.send("/sql\r", "LIMIT 1")
    terminal.type("\x1b[A\x1b[A", "/save chat.json")  # history outlives the process


def test_mistakes_and_ctrl_c_end_only_the_question(start, serve, sales, tmp_path):
    asked, released = threading.Event(), threading.Event()

    def stall(body):
        asked.set()
        released.wait(60)
        return "SELECT 1"

    (tmp_path / "notes.csv").write_text("id,note\n1,\x1b[2Jwiped [bold]\n")
    terminal = start(serve(stall, BY_REGION), sales)
    terminal.child.send("Something slow?\r")
    terminal.wait(lambda text: asked.is_set() and "ground" in text)
    terminal.send("\x03", "Cancelled.")
    released.set()
    terminal.type("/lo\t", "/load")
    terminal.type(" no\t", "/load notes.csv")
    terminal.send("\r", "notes  1 rows")
    terminal.send("/sql SELECT note FROM notes\r", "wiped [bold]")
    assert "Cancelled." in terminal.text  # the cell did not clear the screen
    terminal.send("/sql DROP TABLE sales\r", "DROP")
    terminal.send("/tabels\r", "Did you mean /tables?")
    terminal.send("/load nowhere.csv\r", "nowhere.csv")
    terminal.send("/strategy nope\r", "No strategy")
    terminal.send("/schema sales\r", "7 rows, 6 columns")
    terminal.type("Revenue by reg\t", "Revenue by region")
    terminal.send("\r", "340")
    assert "Traceback" not in terminal.text
    terminal.leave()


def test_lines_can_be_piped_and_sql_needs_no_model(sales):
    command = [sys.executable, "-m", "tablellm", "chat", sales, "--model", "nope"]
    done = subprocess.run(command, input="Any?\n/sql SELECT SUM(price) FROM sales\n", capture_output=True, text=True)
    assert (done.returncode, "342" in done.stdout, "Unknown model" in done.stderr) == (1, True, True)
