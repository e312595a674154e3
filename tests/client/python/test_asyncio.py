import asyncio
import threading

import numpy as np
import pytest
from grpc import StatusCode

import gpudict
from gpudict import errors
from support.faulty_proxy import Failure


def run(address, body):
    async def main():
        async with gpudict.aio.connect(address, piece_bytes=1600) as client:
            return await body(client)

    return asyncio.run(main())


@pytest.mark.parametrize(
    ("blocking", "asynchronous"),
    [(gpudict.Client, gpudict.aio.AsyncClient), (gpudict.Dictionary, gpudict.aio.AsyncDictionary)],
)
def test_both_clients_have_the_same_methods(blocking, asynchronous):
    def methods(kind):
        return {name for name in vars(kind) if name[0] != "_" and name != "name"}

    assert methods(blocking) == methods(asynchronous)


def test_operations(server, name):
    async def body(client):
        async with client.replacing(name, key="int64", value="int64") as counts:
            sums = (counts.accumulate(np.arange(500) % 5, [1] * 500) for _ in range(10))
            assert sum(await asyncio.gather(*sums)) == 5
        assert (await counts.find([0, 9])).to_pylist() == [1000, None]
        assert (await counts.export(sort="key"))["key"].to_pylist() == [0, 1, 2, 3, 4]
        assert sum([len(batch) async for batch in await counts.export_batches()]) == 5
        await counts.drop()
        for call in (counts.info, counts.export):
            with pytest.raises(errors.DictionaryNotFoundError):
                await call()

    run(server, body)


def test_a_lost_reply_applies_once(proxy, name):
    def lose(call):
        if call.method == "Accumulate" and call.number in (0, 11):
            raise Failure(StatusCode.UNAVAILABLE)

    async def body(client):
        counts = await client.create(name, key="int64", value="int64")
        await counts.accumulate([0] * 2000, [1] * 2000)
        return await counts.find([0])

    proxy.after = lose
    assert run(proxy.address, body).to_pylist() == [2000]


def test_a_restart_and_a_server_that_is_not_there(start_server, name):
    server = start_server()

    async def body(client):
        counts = await client.create(name, key="int64", value="int64")
        server.kill()
        adding = asyncio.create_task(counts.accumulate([0] * 2000, [1] * 2000))
        async with gpudict.aio.connect(server.address) as newcomer:
            with pytest.raises(errors.UnavailableError, match="cannot reach"):
                await newcomer.list()
        await asyncio.to_thread(server.start)
        await adding
        return await counts.find([0])

    assert run(server.address, body).to_pylist() == [2000]


def test_a_waiting_call_leaves_the_loop_free_and_can_be_cancelled(proxy, name):
    arrived, release = threading.Event(), threading.Event()

    def hold(call):
        if call.method == "Insert" and call.number == 0:
            arrived.set()
            release.wait(30)

    async def body(client):
        seen = await client.create(name, key="int64")
        held = asyncio.create_task(seen.insert([1]))
        assert await asyncio.to_thread(arrived.wait, 30)
        held.cancel()
        with pytest.raises(asyncio.CancelledError):
            await held
        assert await seen.insert([2]) == 1
        release.set()

    proxy.before = hold
    run(proxy.address, body)


def test_the_blocking_client_works_inside_a_running_loop(client, name):
    async def notebook_cell():
        with client.replacing(name, key="int64") as seen:
            seen.insert([1])
        return seen.export()

    assert asyncio.run(notebook_cell()).to_pydict() == {"key": [1]}
