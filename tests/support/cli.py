"""Runs the real gpudict program, and reads and writes its files with pyarrow."""

import csv
import json
import os
import subprocess
from pathlib import Path

import pyarrow as pa
import pyarrow.orc as orc
import pyarrow.parquet as pq

USAGE, NOT_FOUND, EXISTS, BAD_INPUT, UNREACHABLE, DENIED, EXHAUSTED = range(2, 9)


class Cli:
    """The gpudict on PATH, talking to the server at `address`."""

    def __init__(self, address):
        self.address = address

    def command(self, *arguments):
        return ["gpudict", "--server", self.address, *map(str, arguments)]

    def run(self, *arguments, stdin=b"", code=0, **options):
        command = self.command(*arguments)
        done = subprocess.run(command, input=stdin, capture_output=True, timeout=120, **options)
        assert done.returncode == code, done.stderr.decode(errors="replace")
        return done

    def __call__(self, *arguments, **options):
        """Standard output, as text."""
        return self.run(*arguments, **options).stdout.decode()

    def json(self, *arguments, **options):
        return json.loads(self("--json", *arguments, **options))

    def fails(self, code, *arguments, **options):
        """The message of a run that must end with `code`."""
        return self.run(*arguments, code=code, **options).stderr.decode()

    def entries(self, name):
        """The whole dictionary, as the Python values of an Arrow export."""
        stream = self.run("export", name, "--output-format", "arrow-stream").stdout
        rows = pa.ipc.open_stream(stream).read_all().to_pylist()
        return {row["key"]: row.get("value") for row in rows}

    def names(self):
        return [info["name"] for info in self.json("list")]


def write(path, content, **options):
    """Writes text, bytes, or columns in the format that `path` names. Gives `path`."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str | bytes):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path
    table = pa.table(content)
    if path.suffix == ".parquet":
        pq.write_table(table, path, **options)
    elif path.suffix == ".orc":
        orc.write_table(table, path, **options)
    else:
        new = pa.ipc.new_stream if path.suffix == ".arrows" else pa.ipc.new_file
        with new(str(path), table.schema) as writer:
            writer.write_table(table, **options)
    return path


def read(path):
    path = Path(path)
    if path.suffix == ".parquet":
        table = pq.ParquetFile(path).read()
    elif path.suffix == ".orc":
        table = orc.read_table(path)
    else:
        open_ipc = pa.ipc.open_stream if path.suffix == ".arrows" else pa.ipc.open_file
        table = open_ipc(path.read_bytes()).read_all()
    table.validate(full=True)
    return table


def read_cells(path, delimiter=","):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter=delimiter))


def assert_same(actual, expected):
    """Same types and values, where NaN is NaN and -0.0 is not 0.0."""
    assert actual.schema == expected.schema
    for name in expected.column_names:
        if not actual[name].equals(expected[name]) or "float" in str(expected[name].type):
            assert repr(actual[name].to_pylist()) == repr(expected[name].to_pylist()), name


def files_under(folder):
    """Every file, hidden ones too, by its path from `folder`."""
    return sorted(
        os.path.relpath(os.path.join(root, name), folder)
        for root, _, names in os.walk(folder)
        for name in names
    )
