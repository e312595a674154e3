"""Runs the examples in a Markdown page and checks what they print.

A `console` block holds commands, each after `$ ` and followed by its standard output. A `python`
block is run, and a `pycon` block is run as a doctest; they share their variables. In expected
output, `...` matches anything and runs of white space are alike. Other blocks are not run.
"""

import doctest
import re
import subprocess

DEFAULT_ADDRESS = "127.0.0.1:7450"
_FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# A command goes on past a line that ends in a backslash.
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def sections(page):
    """The text under each `## ` heading, by heading."""
    _, *parts = re.split(r"^## (.*)\n", page.read_text(), flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _run_console(block):
    for command, expected in _COMMAND.findall(block):
        result = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", command], capture_output=True, text=True, input=""
        )
        assert result.returncode == 0, f"$ {command}\n{result.stderr}"
        matches = doctest.OutputChecker().check_output(expected, result.stdout, _FLAGS)
        assert matches, f"$ {command}\nexpected:\n{expected}printed:\n{result.stdout}"


def _run_doctest(block, variables):
    test = doctest.DocTestParser().get_doctest(block, {}, "example", None, 0)
    test.globs = variables
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=_FLAGS)
    assert not runner.run(test, out=report.append, clear_globs=False).failed, "".join(report)


def run_examples(text, address):
    """Runs the blocks in the current folder against the server at `address`; returns how many."""
    variables = {}
    runners = {
        "console": _run_console,
        "python": lambda block: exec(block, variables),
        "pycon": lambda block: _run_doctest(block, variables),
    }
    blocks = _BLOCK.findall(text.replace(DEFAULT_ADDRESS, address))
    return len([runners[language](block) for language, block in blocks if language in runners])
