"""The Protobuf messages of the API.

They are built from api.binpb, which, unlike generated code, is tied to no Protobuf version. After a
change to proto/, run this in the repository's root:

    ./dev exec protoc -I proto --include_imports -o client/python/src/gpudict/api.binpb \
        proto/gpudict/v1/*.proto
"""

from importlib import resources
from typing import Any, TypeAlias

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

Message: TypeAlias = Any

SERVICE = "gpudict.v1.DictionaryService"
MAX_MESSAGE_BYTES = 256 << 20
MAX_KEY_BYTES = 64 << 10
MAX_VALUE_BYTES = 1 << 20


def _load_classes() -> dict[str, Any]:
    files = resources.files("gpudict").joinpath("api.binpb").read_bytes()
    # A pool of our own cannot clash with code that the user generated from the same files.
    pool = descriptor_pool.DescriptorPool()
    return dict(
        message_factory.GetMessages(descriptor_pb2.FileDescriptorSet.FromString(files).file, pool)
    )


_CLASSES = _load_classes()


def message(name: str) -> Any:
    """The class of the message `gpudict.v1.NAME`."""
    return _CLASSES[f"gpudict.v1.{name}"]


def enum_name(holder: Message, field: str) -> str:
    """The name of the value that the enum `field` has."""
    value = holder.DESCRIPTOR.fields_by_name[field].enum_type.values_by_number.get(
        getattr(holder, field)
    )
    return str(value.name) if value else f"{field} {getattr(holder, field)}"
