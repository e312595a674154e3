"""backup and restore, between live servers."""

from pathlib import Path

from support.cli import BAD_INPUT, EXISTS, NOT_FOUND, Cli, files_under, write


def test_a_backup_restores_on_another_server(cli, name, start_server):
    cli("encode", name, "-", stdin=b"b\na\n")
    cli("load", f"{name}-map", "-", stdin=b"key,value\nk,v\n")
    assert cli.json("backup", "all.gpudict", name, f"{name}-map")["rows"] == 3
    assert files_under(".") == ["all.gpudict"]

    other = Cli(start_server().address)
    other("restore", "all.gpudict")
    other("snapshot")
    assert other.entries(f"{name}-map") == {"k": "v"}
    assert other.json("info", name)["uuid"] == cli.json("info", name)["uuid"]
    other("erase", name, "a")
    other.fails(EXISTS, "restore", "all.gpudict")
    other("restore", "all.gpudict", name, "--replace")
    assert other.entries(name) == {"b": 0, "a": 1}


def test_damage_is_found_without_a_server(cli, name):
    cli("encode", name, "-", stdin=b"b\na\n")
    cli("backup", "good", name)
    cli.fails(NOT_FOUND, "backup", "good", f"{name}-absent")
    assert cli.json("restore", "good", "--check")["dictionaries"] == [{"name": name, "size": 2}]
    cli.fails(BAD_INPUT, "restore", write("cut", Path("good").read_bytes()[:-1]), "--check")
