"""The asyncio client. It has the blocking client's methods, as coroutines."""

from typing_extensions import Unpack

from gpudict import _settings
from gpudict._client import AsyncClient
from gpudict._dictionary import AsyncDictionary
from gpudict._export import Export
from gpudict._session import Session
from gpudict._transport import AsyncioTransport

__all__ = ["AsyncClient", "AsyncDictionary", "Export", "connect"]


def connect(address: str | None = None, **options: Unpack[_settings.Options]) -> AsyncClient:
    """Like `gpudict.connect`."""
    return AsyncClient(Session(_settings.load(address, options), AsyncioTransport))
