"""A gRPC proxy in front of a test's server, which records calls and makes chosen ones fail."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import grpc

from gpudict import _api

_UNLIMITED = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]


class Failure(Exception):
    """Raised by a hook to fail the call, with or without a reason of the server's."""

    def __init__(self, code, reason=None):
        self.code, self.reason = code, reason

    def trailers(self):
        if self.reason is None:
            return ()
        status = _api.message("RpcStatus")(code=self.code.value[0])
        status.details.add(
            type_url="type.googleapis.com/google.rpc.ErrorInfo",
            value=_api.message("ErrorInfo")(reason=self.reason).SerializeToString(),
        )
        return (("grpc-status-details-bin", status.SerializeToString()),)


class FaultyProxy(grpc.GenericRpcHandler):
    """Calls `before(call)` ahead of the server, and `after(call)` on each of its replies.

    A call has its `method`, `request`, `peer`, and its `number` among the calls of its method.
    """

    def __init__(self, upstream):
        self.before = self.after = lambda call: None
        self._calls = []
        self._numbers = {}
        self._upstream = grpc.insecure_channel(upstream, _UNLIMITED)
        self._server = grpc.server(ThreadPoolExecutor(64), [self], options=_UNLIMITED)
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        self._server.start()

    def calls(self, method):
        return [call for call in self._calls if call.method == method]

    def close(self):
        self._server.stop(None).wait()
        self._upstream.close()

    def service(self, details):
        method = details.method.rpartition("/")[2]

        def forward(request, context):
            call = SimpleNamespace(
                method=method,
                request=_api.message(f"{method}Request").FromString(request),
                peer=context.peer(),
                number=next(self._numbers.setdefault(method, itertools.count())),
            )
            self._calls.append(call)
            try:
                self.before(call)
                replies = self._upstream.unary_stream(details.method)(request)
                context.add_callback(replies.cancel)
                for reply in replies:
                    self.after(call)
                    yield reply
            except Failure as failure:
                context.set_trailing_metadata(failure.trailers())
                context.abort(failure.code, "injected")
            except grpc.RpcError as failure:
                context.set_trailing_metadata(failure.trailing_metadata() or ())
                context.abort(failure.code(), failure.details())

        return grpc.unary_stream_rpc_method_handler(forward)
