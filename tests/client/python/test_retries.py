"""Calls are sent again until they are answered, and a write applies once."""

import itertools
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from grpc import StatusCode

import gpudict
from gpudict import errors
from support.faulty_proxy import Failure

KEYS, ONES = np.arange(3000) % 10, np.ones(3000, np.int64)


def failing(method, numbers, code=StatusCode.UNAVAILABLE, reason=None):
    def hook(call):
        if call.method == method and call.number in numbers:
            raise Failure(code, reason)

    return hook


@pytest.mark.parametrize(
    ("when", "code", "reason"),
    [
        ("before", StatusCode.UNAVAILABLE, None),
        ("before", StatusCode.RESOURCE_EXHAUSTED, "OVERLOADED"),
        ("before", StatusCode.UNAVAILABLE, "SHUTTING_DOWN"),
        ("after", StatusCode.UNAVAILABLE, None),
        ("after", StatusCode.UNAVAILABLE, "STORAGE_FAILED"),
    ],
)
def test_a_sum_applies_once(proxied, proxy, name, when, code, reason):
    counts = proxied.create(name, key="int64", value="int64")
    setattr(proxy, when, failing("Accumulate", range(0, 100, 9), code, reason))
    assert counts.accumulate(KEYS, ONES) == 10
    assert counts.find(range(10)).to_pylist() == [300] * 10


@pytest.mark.parametrize("method", ["Create", "Rename", "Drop"])
def test_a_lost_reply_does_not_turn_success_into_an_error(proxied, proxy, name, method):
    proxy.after = failing(method, [0])
    with proxied.replacing(name, key="int64") as fresh:
        fresh.insert([1])
    assert len(proxied[name]) == 1
    proxied.drop(name)
    assert len(proxy.calls(method)) == 2


def test_reads_are_sent_again(proxied, proxy, name):
    table = proxied.create(name, key="int64", value="int64")
    table.upsert([1], [2])
    proxy.before, proxy.after = failing("Find", [0, 1, 9]), failing("Export", [0])
    assert table.find(KEYS).to_pylist() == [2 if key == 1 else None for key in KEYS]
    assert table.export().to_pydict() == {"key": [1], "value": [2]}


def test_a_write_whose_reply_is_too_large_is_halved(proxied, proxy, name):
    def refuse_large(call):
        if call.method == "Insert" and call.request.keys.rows > 20:
            raise Failure(StatusCode.RESOURCE_EXHAUSTED, "REPLY_TOO_LARGE")

    table = proxied.create(name, key="int64", value="int64")
    proxy.before = refuse_large
    assert table.find_or_insert(KEYS[:300], range(300)).to_pylist() == KEYS[:300].tolist()


def test_a_retry_never_reaches_a_dictionary_created_meanwhile(client, proxied, proxy, name):
    def recreate(call):
        if call.method == "Insert" and call.number == 0:
            client.drop(name)
            client.create(name, key="int64")
            raise Failure(StatusCode.UNAVAILABLE)

    table = proxied.create(name, key="int64")
    proxy.before = recreate
    with pytest.raises(errors.DictionaryReplacedError):
        table.insert([1])
    assert len(client[name]) == 0


def test_writer_ids_are_reused_until_a_refusal(proxied, proxy, name):
    table = proxied.create(name, key="int64")
    table.insert([1])
    table.insert([2])
    with pytest.raises(errors.UnsupportedOperationError):
        table.freeze()
    table.insert([3])
    first, second, third = (call.request.writer for call in proxy.calls("Insert"))
    assert (second.id, second.sequence) == (first.id, first.sequence + 1)
    assert third.id != first.id
    assert third.sequence == 1


def test_giving_up(proxy, name):
    with gpudict.connect(proxy.address, timeout=1) as client:
        table = client.create(name, key="int64")
        proxy.before = failing("Insert", range(1000))
        with pytest.raises(errors.UnavailableError, match=f"gave up on {proxy.address}"):
            table.insert([1])
        proxy.before = failing("Insert", [])
        assert table.insert([1]) == 1
    writers = [call.request.writer.id for call in proxy.calls("Insert")]
    assert writers[0] == writers[-2] != writers[-1]


def test_a_server_that_was_never_reached_is_not_waited_for():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{not_listening.getsockname()[1]}"
        with pytest.raises(errors.UnavailableError, match=f"cannot reach .* at {address}"):
            gpudict.connect(address).list()


def test_a_client_works_as_soon_as_its_server_starts(start_server):
    server = start_server()
    server.stop()
    with gpudict.connect(server.address) as client:
        with pytest.raises(ConnectionError):
            client.list()
        server.start()
        assert client.list() == []


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_a_sum_rides_through_restarts(start_server, name, end):
    server = start_server()
    restarts = threading.Thread(
        target=lambda: [(getattr(server, end)(), server.start()) for _ in range(3)]
    )
    with gpudict.connect(server.address, piece_bytes=1600) as client:
        counts = client.create(name, key="int64", value="int64")
        rounds = 0
        while not rounds or restarts.is_alive():
            counts.accumulate(KEYS, ONES)
            if (rounds := rounds + 1) == 1:
                restarts.start()
        assert counts.find(range(10)).to_pylist() == [300 * rounds] * 10


def test_a_server_that_has_forgotten_the_writer(start_server, name):
    server = start_server()
    with gpudict.connect(server.address) as client:
        client.create(name, key="int64")
        server.kill()
        shutil.rmtree(server.data_dir)
        server.start()
        assert client.create(name, key="int64").insert([1]) == 1


def test_a_stream_that_breaks_does_not_pass_for_complete(proxied, proxy, name):
    table = proxied.create(name, key="int64")
    table.insert([1])
    replies = itertools.count()

    def break_after_the_header(call):
        if call.method == "Export" and next(replies) == 1:
            has_header.wait(30)
            raise Failure(StatusCode.UNAVAILABLE)

    has_header = threading.Event()
    proxy.after = break_after_the_header
    batches = table.export_batches()
    has_header.set()
    with pytest.raises(errors.UnavailableError):
        batches.read_all()


def test_writers_that_overload_a_server_all_finish(start_server, name):
    server = start_server("--max-queued-bytes", 2 << 20)
    keys = np.arange(200_000) % 10
    with gpudict.connect(server.address, piece_bytes=1 << 18) as client:
        counts = client.create(name, key="int64", value="int64", volatile=True)
        with ThreadPoolExecutor(4) as pool:
            assert sum(pool.map(counts.accumulate, [keys] * 4, [np.ones_like(keys)] * 4)) == 10
        assert counts.find(range(10)).to_pylist() == [80_000] * 10
