"""The package installs with no compiler and works outside the checkout."""

import os
import shutil
import subprocess
import sys
from importlib import resources
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-index", "--no-deps", "--no-build-isolation"]


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def wheel(source):
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", source, source / "client/python")
    (path,) = source.glob("gpudict-*-py3-none-any.whl")
    return path


def git_url(source):
    if not shutil.which("git"):
        pytest.skip("needs git")
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in ("init", "add .", "commit --no-gpg-sign --no-verify -m package"):
        run(*git, *command.split())
    return f"git+{source.as_uri()}#subdirectory=client/python"


@pytest.mark.parametrize("requirement", [wheel, git_url])
def test_install(requirement, tmp_path, server, name):
    shutil.copytree(ROOT / "client/python", tmp_path / "source/client/python")
    site = tmp_path / "site"
    run(*PIP, "install", *OFFLINE, "--target", site, requirement(tmp_path / "source"))
    code = (
        f"import gpudict; users = gpudict.connect({server!r}).create_encoder({name!r}, 'string');"
        "print(gpudict.__file__, users.encode(['b', 'a', 'b']).to_pylist())"
    )
    output = run(sys.executable, "-c", code, env=os.environ | {"PYTHONPATH": site}, cwd=tmp_path)
    assert output == f"{site}/gpudict/__init__.py [0, 1, 0]\n"
    assert (site / "gpudict/py.typed").exists()


@pytest.mark.skipif(not shutil.which("protoc"), reason="needs protoc")
def test_the_packaged_api_matches_proto(tmp_path):
    files = sorted(ROOT.glob("proto/gpudict/v1/*.proto"))
    run("protoc", "-I", ROOT / "proto", "--include_imports", "-o", tmp_path / "api", *files)
    packaged = resources.files("gpudict").joinpath("api.binpb").read_bytes()
    assert packaged == (tmp_path / "api").read_bytes(), "regenerate it as gpudict/_api.py says"
