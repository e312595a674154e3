import subprocess
import sys
from pathlib import Path

BENCHMARK = Path(__file__).parents[2] / "benchmarks/python_benchmark.py"


def test_the_benchmark_runs_and_cleans_up(server, client):
    sizes = "--rows 1000 --distinct 100 --batches 1 10 --repeats 1 --seconds 0"
    table = subprocess.check_output([sys.executable, BENCHMARK, server, *sizes.split()], text=True)
    assert table.count("\nfind, ") == 2
    assert not [name for name in client if name.startswith("python-benchmark")]
