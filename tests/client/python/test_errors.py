import pickle

import pytest

import gpudict
from gpudict import _api, _status, errors


def test_every_reason_has_an_exception():
    reasons = _api.message("ErrorInfo").DESCRIPTOR.file.enum_types_by_name["ErrorReason"].values
    names = {reason.name.removeprefix("ERROR_REASON_") for reason in reasons if reason.number}
    # These two come with the code UNAVAILABLE, which chooses theirs.
    assert names - _status._BY_REASON.keys() == {"SHUTTING_DOWN", "STORAGE_FAILED"}


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda table: table.encode([1]), errors.UnsupportedOperationError),
        (lambda table: table.decode([1]), errors.UnsupportedOperationError),
        (lambda table: table.upsert([1]), errors.InvalidInputError),
        (lambda table: table.upsert([1, 2], [1]), errors.LengthMismatchError),
        (lambda table: table.accumulate([1], [1], op="mean"), errors.InvalidRequestError),
        (lambda table: table.rename(""), errors.InvalidRequestError),
        (lambda table: table.find("1"), errors.TypeMismatchError),
    ],
)
def test_a_wrong_call_raises_its_own_exception(client, name, call, error):
    table = client.create(name, key="int64", value="int64")
    with pytest.raises(error):
        call(table)
    assert len(table) == 0


@pytest.mark.parametrize(
    ("key", "value"), [("float32[2]", "int8"), ("int8", "(a: int8)"), ("integer", None)]
)
def test_a_type_in_the_wrong_place_is_refused(client, name, key, value):
    with pytest.raises(errors.InvalidRequestError):
        client.create(name, key, value)


def test_a_closed_client_says_so(server):
    with gpudict.connect(server) as client:
        client.list()
    with pytest.raises(errors.SettingsError, match="closed"):
        client.list()


@pytest.mark.parametrize("kind", [*_status._BY_REASON.values(), errors.UnavailableError])
def test_errors_read_well_and_cross_processes(kind):
    error = pickle.loads(pickle.dumps(kind("the cause", 7)))
    assert (type(error), str(error), error.row) == (kind, "row 7: the cause", 7)
