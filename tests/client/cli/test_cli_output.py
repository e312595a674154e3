"""Output appears only when complete, and never in place of something it should not replace."""

import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.cli import BAD_INPUT, EXHAUSTED, EXISTS, USAGE, files_under, read, write


@pytest.fixture
def folder(cli):
    write("in/day=1/part-0.parquet", {"key": ["a", "b"]})
    write("in/day=2/part-0.parquet", {"key": ["c", "a"]})
    write("in/day=3/empty.csv", "")
    for skipped in ["_SUCCESS", "day=1/.part-0.parquet.crc", "_temporary/0/part.parquet"]:
        write(f"in/{skipped}", "junk,\xff")
    return "in"


def test_a_folder_is_mirrored(cli, name, folder):
    for _ in range(2):
        cli("encode", name, folder, "-o", "out")
        assert files_under("out") == [
            "day=1/part-0.parquet",
            "day=2/part-0.parquet",
            "day=3/empty.csv",
        ]
        assert read("out/day=2/part-0.parquet")["key"].to_pylist() == [2, 0]
    cli("decode", name, "out", "-o", "back", "--output-format", "tsv")
    assert Path("back/day=2/part-0.tsv").read_text() == "key\nc\na\n"


def test_a_failure_in_the_last_file_leaves_nothing(cli, name, folder):
    write("in/day=4/part-0.parquet", {"other": ["d"]})
    before = files_under(".")
    assert "day=4/part-0.parquet" in cli.fails(BAD_INPUT, "encode", name, folder, "-o", "out")
    assert files_under(".") == before
    assert not Path("out").exists()


def test_a_stale_file_is_neither_kept_nor_deleted(cli, name, folder):
    stale = write("out/day=0/part-0.parquet", {"key": [9]})
    assert str(stale) in cli.fails(EXISTS, "encode", name, folder, "-o", "out")
    assert files_under("out") == ["day=0/part-0.parquet"]


def test_inputs_are_never_overwritten(cli, name, folder):
    first, second = "in/day=1/part-0.parquet", "in/day=2/part-0.parquet"
    for job in [[first, "-o", first], [folder, "-o", folder], [folder, "-o", "in/out"]]:
        assert "input" in cli.fails(USAGE, "encode", name, *job)
    assert "two inputs" in cli.fails(USAGE, "encode", name, first, second, "-o", "out/")


def test_files_with_other_columns_do_not_share_one_output(cli, name):
    files = write("a.csv", "key,x\na,1\n"), write("b.csv", "x,key\n1,b\n")
    assert "b.csv has other columns" in cli.fails(
        BAD_INPUT, "encode", name, *files, "--column", "key", "-o", "o.csv"
    )


def test_empty_files_share_one_output_wherever_they_come(cli, name):
    files = write("a.csv", ""), write("b.csv", "k,n\nx,1\n"), write("c.csv", "")
    assert cli("encode", name, *files, "--column", "k") == "k,n\n0,1\n"


@pytest.mark.parametrize("blank", ["", "\r\n\n"])
def test_empty_files_have_the_columns_that_the_others_show(cli, name, blank):
    files = write("a.csv", blank), write("b.csv", "key,value\nx,1\n"), write("c.csv", blank)
    cli("load", name, *files)
    assert cli("export", name) == "key,value\nx,1\n"
    write("b.csv", "k\nx\n")
    assert cli("encode", f"{name}-codes", *files, "--header") == "k\n0\n"


def test_a_failed_write_keeps_the_old_file(cli, name):
    path = write("in.txt", "a\n" * 100_000)
    old = write("out.txt", "old\n")
    old.chmod(0o600)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert "out.txt" in cli.fails(
        EXHAUSTED, "encode", name, path, "-o", old, preexec_fn=limit_file_size
    )
    assert (old.read_text(), files_under(".")) == ("old\n", ["in.txt", "out.txt"])
    cli("encode", name, path, "-o", old)
    assert (old.read_text(), old.stat().st_mode & 0o777) == ("0\n" * 100_000, 0o600)


@pytest.mark.parametrize("command", [["encode", "-o", "out.txt"], ["load"]])
def test_an_interrupt_leaves_nothing(cli, name, command):
    def unfinished():
        return os.listdir() + [left for left in cli.names() if left.startswith(".staging")]

    with subprocess.Popen(
        cli.command(command[0], name, "-", *command[1:]), stdin=subprocess.PIPE
    ) as job:
        while not unfinished():
            job.stdin.write((b"k" * 999 + b"\n") * 8000)
            time.sleep(0.01)
        job.send_signal(signal.SIGTERM)
        assert job.wait() == -signal.SIGTERM
    assert not unfinished()


def test_a_closed_pipe_ends_the_job_quietly(cli, name):
    path = write("in.txt", "a\n" * 500_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(cli.command("encode", name, path, "-q"), **pipes) as job:
        assert job.stdout.readline() == b"0\n"
        job.stdout.close()
        assert (job.stderr.read(), job.wait()) == (b"", 128 + signal.SIGPIPE)
