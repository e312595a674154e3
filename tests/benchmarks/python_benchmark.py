"""Measures the Python client against a running server, and checks every result."""

import argparse
import os
import statistics
import time
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import gpudict

ROW = "{:<42} {:>11} {:>11} {:>10} {:>11}"


def parse_arguments():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("server", help="HOST:PORT")
    parser.add_argument("--rows", type=int, default=20_000_000, help="rows to encode")
    parser.add_argument("--distinct", type=int, default=5_000_000, help="keys among them")
    parser.add_argument(
        "--batches", type=int, nargs="+", default=[1, 1 << 10, 1 << 20], help="rows a call"
    )
    parser.add_argument("--repeats", type=int, default=3, help="least runs of each; the median")
    parser.add_argument("--seconds", type=float, default=1, help="least time at each batch size")
    parser.add_argument("--volatile", action="store_true", help="keep the data off the disk")
    return parser.parse_args()


def timed(function, *arguments):
    """The result, and the seconds that passed and that this process spent on the CPU."""
    wall, cpu = time.perf_counter(), time.process_time()
    result = function(*arguments)
    return result, (time.perf_counter() - wall, time.process_time() - cpu)


def report(label, rows, times):
    wall = statistics.median(wall for wall, _ in times)
    cpu = statistics.mean(cpu for _, cpu in times)
    cells = f"{rows:,}", f"{wall * 1e3:.3f}", f"{rows / wall / 1e6:.3f}", f"{cpu * 1e3:.3f}"
    print(ROW.format(label, *cells), flush=True)


def check(is_right, what):
    if not is_right:
        raise SystemExit(f"wrong result from {what}")


@contextmanager
def scratch(create, *types, volatile):
    dictionary = create(f"python-benchmark-{os.urandom(4).hex()}", *types, volatile=volatile)
    try:
        yield dictionary
    finally:
        dictionary.drop()


def measure_encode(client, options, key, column):
    arrow, new, known, back = [], [], [], []
    for _ in range(options.repeats):
        expected, seconds = timed(column.dictionary_encode)
        arrow.append(seconds)
        with scratch(client.create_encoder, key, volatile=options.volatile) as encoder:
            for times in (new, known):
                codes, seconds = timed(encoder.encode, column)
                times.append(seconds)
                check(codes == expected.indices.cast(pa.int64()), "encode")
            keys, seconds = timed(encoder.decode, codes)
            back.append(seconds)
            check(keys == column, "decode")
    report(f"pyarrow dictionary_encode, {key}", len(column), arrow)
    report(f"encode, {key}, empty encoder", len(column), new)
    report(f"encode, {key}, known keys", len(column), known)
    report(f"decode, {key}", len(column), back)


def measure_map(client, options, keys):
    upserts, finds = [], []
    with scratch(client.create, "int64", "int64", volatile=options.volatile) as table:
        table.upsert(keys, keys)
        end = time.perf_counter() + options.seconds
        while len(finds) < options.repeats or time.perf_counter() < end:
            values = keys + len(finds) + 1
            upserts.append(timed(table.upsert, keys, values)[1])
            found, seconds = timed(table.find, keys)
            finds.append(seconds)
            check(found == pa.array(values), "find")
    report("upsert, int64 to int64", len(keys), upserts)
    report("find, int64 to int64", len(keys), finds)


def distinct_keys(count):
    """Scattered numbers of 19 digits."""
    # Multiplying by an odd number permutes the integers modulo a power of two.
    scattered = np.arange(count, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15) % np.uint64(2**62)
    return scattered.astype(np.int64) + 10**18


def main():
    options = parse_arguments()
    picks = np.random.default_rng(0).permutation(options.rows) % options.distinct
    integers = pa.array(distinct_keys(options.distinct)[picks])
    print(ROW.format("", "rows", "median ms", "M rows/s", "own CPU ms"))
    with gpudict.connect(options.server) as client:
        measure_encode(client, options, "int64", integers)
        measure_encode(client, options, "string", pc.cast(integers, pa.string()))
        for rows in options.batches:
            measure_map(client, options, distinct_keys(rows))


if __name__ == "__main__":
    main()
