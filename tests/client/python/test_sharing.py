"""One client in several threads and processes."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

FORKING = """
import multiprocessing, sys
import gpudict

counts = gpudict.connect(sys.argv[1], piece_bytes=160, timeout=30)[sys.argv[2]]

def add():
    counts.accumulate([0] * 100, [1] * 100)

add()
# A failed call leaves gRPC objects in a reference cycle.
with gpudict.connect(sys.argv[1]) as closed:
    assert "absent" not in closed
children = [multiprocessing.get_context("fork").Process(target=add, daemon=True) for _ in range(3)]
for child in children:
    child.start()
add()
for child in children:
    child.join(30)
    assert child.exitcode == 0, child.exitcode
"""


def test_threads(cutting_client, name):
    counts = cutting_client.create(name, key="int64", value="int64")
    with ThreadPoolExecutor(8) as pool:
        new = pool.map(lambda _: counts.accumulate(np.arange(500) % 5, [1] * 500), range(40))
        assert sum(new) == 5
    assert counts.find(range(5)).to_pylist() == [4000] * 5


def test_forked_children_each_count(server, client, name):
    counts = client.create(name, key="int64", value="int64")
    subprocess.run([sys.executable, "-c", FORKING, server, name], check=True, timeout=120)
    assert counts.find([0]).to_pylist() == [500]


def test_a_pickled_handle_writes_under_its_own_id(client, name):
    counts = client.create(name, key="int64", value="int64")
    for handle in (pickle.loads(pickle.dumps(counts)), counts):
        handle.accumulate([0], [1])
    assert counts.find([0]).to_pylist() == [2]
