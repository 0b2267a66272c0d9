"""Flower's gRPC protocol over mutual TLS. A message is a task's settings and named arrays.

Flower's SuperLink sends the sites code to run. Here a site runs only what it has installed.
"""

import re
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import Any

import grpc
import safetensors.numpy
from flwr.common import Code, FitIns, FitRes, Parameters, ReconnectIns, Status, serde
from flwr.proto.transport_pb2 import ClientMessage, Reason, ServerMessage
from flwr.proto.transport_pb2_grpc import FlowerServiceStub, add_FlowerServiceServicer_to_server
from flwr.server.client_manager import SimpleClientManager
from flwr.server.server import fit_clients, reconnect_clients
from flwr.server.superlink.fleet.grpc_bidi.flower_service_servicer import FlowerServiceServicer
from flwr.server.superlink.fleet.grpc_bidi.grpc_bridge import GrpcBridgeClosed
from flwr.server.superlink.fleet.grpc_bidi.grpc_client_proxy import GrpcClientProxy
from numpy.typing import NDArray
from safetensors import SafetensorError

from gravida.errors import GravidaError, UsageError
from gravida.training.federation.keys import Keys

Arrays = dict[str, NDArray[Any]]
Settings = dict[str, bool | bytes | float | int | str]
Log = Callable[[str], None]

_MOST_BYTES = 64 * 2**20
_OPTIONS = [
    ("grpc.max_send_message_length", _MOST_BYTES),
    ("grpc.max_receive_message_length", _MOST_BYTES),
    # Pings find a dead link, and keep a firewall from closing one that is quiet during a round.
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", 30_000),
    ("grpc.enable_http_proxy", 0),
    ("grpc.so_reuseport", 0),
]
_ADDRESS = re.compile(r"(?P<host>[\w.-]+|\[[0-9a-fA-F:]+\]):(?P<port>\d{1,5})")
_RETRY_SECONDS = 1


def host_of(address: str) -> str:
    match = _ADDRESS.fullmatch(address)
    if not match or int(match["port"]) > 65535:
        raise UsageError(f"An address is HOST:PORT; got {address!r}.")
    return match["host"]


def _pack(arrays: Arrays) -> Parameters:
    return Parameters([safetensors.numpy.save(arrays)], "safetensors")


def _unpack(parameters: Parameters) -> Arrays:
    (content,) = parameters.tensors
    return safetensors.numpy.load(content)


class Sites:
    """The connected sites, each under the name in its certificate."""

    def __init__(self, roster: Collection[str], log: Log) -> None:
        self.roster, self._log = roster, log
        self._manager = SimpleClientManager()

    def Join(  # noqa: N802 (the name of Flower's remote call)
        self, requests: Iterator[ClientMessage], context: grpc.ServicerContext
    ) -> Iterator[ServerMessage]:
        name = b"".join(context.peer_identities() or ()).decode()
        if name not in self.roster:
            self._log(f"Refused {name}, which is not on the list of sites.")
            context.abort(grpc.StatusCode.PERMISSION_DENIED, "not on the list of sites")
        servicer = FlowerServiceServicer(
            self._manager, grpc_client_proxy_factory=lambda _, bridge: GrpcClientProxy(name, bridge)
        )
        with suppress(GrpcBridgeClosed):
            yield from servicer.Join(requests, context)

    def wait_for(self, count: int, seconds: int) -> list[str]:
        """Who is connected, once `count` sites are or the time is up."""
        self._manager.wait_for(count, seconds)
        return sorted(self._manager.all())

    def ask(
        self, tasks: Mapping[str, Settings], arrays: Arrays, *, timeout: float
    ) -> dict[str, Arrays]:
        """Set each named site its task, all at once, and return the readable answers."""
        connected, parameters = dict(self._manager.all()), _pack(arrays)
        orders = [(connected[n], FitIns(parameters, tasks[n])) for n in tasks if n in connected]
        results, _ = fit_clients(orders, len(self.roster), timeout, group_id=0)
        answers = {}
        for site, result in results:
            with suppress(SafetensorError, KeyError, ValueError):
                answers[site.cid] = _unpack(result.parameters)
        return dict(sorted(answers.items()))

    def dismiss(self) -> None:
        orders = [(site, ReconnectIns(None)) for site in list(self._manager.all().values())]
        reconnect_clients(orders, len(self.roster), timeout=10)


@contextmanager
def listen(
    address: str, keys: Keys, roster: Collection[str], log: Log
) -> Iterator[tuple[Sites, str]]:
    """Yield the sites and the bound address. After an error they are left to reconnect."""
    host, sites = host_of(address), Sites(roster, log)
    server = grpc.server(ThreadPoolExecutor(2 * len(roster) + 4), options=_OPTIONS)
    add_FlowerServiceServicer_to_server(sites, server)  # type: ignore[arg-type]
    credentials = grpc.ssl_server_credentials(
        [(keys.key, keys.certificate)], keys.authority, require_client_auth=True
    )
    try:
        port = server.add_secure_port(address, credentials)
    except RuntimeError:
        raise UsageError(f"{address} is in use, or is not an address of this machine.") from None
    server.start()
    try:
        yield sites, f"{host}:{port}"
        sites.dismiss()
    finally:
        server.stop(grace=0).wait()


def answer(
    address: str, keys: Keys, work: Callable[[Settings, Arrays], Arrays], *, wait: float, log: Log
) -> None:
    """Do the coordinator's tasks until dismissed, reconnecting for up to `wait` seconds."""
    host_of(address)
    credentials = grpc.ssl_channel_credentials(keys.authority, keys.key, keys.certificate)
    deadline, heard = time.monotonic() + wait, False
    while True:
        replies: SimpleQueue[ClientMessage | None] = SimpleQueue()
        reason = "a site with these keys is connected already"
        try:
            with grpc.secure_channel(f"dns:///{address}", credentials, _OPTIONS) as channel:
                orders = FlowerServiceStub(channel).Join(iter(replies.get, None))
                for order in orders:
                    heard = True
                    if order.HasField("reconnect_ins"):
                        farewell = ClientMessage.DisconnectRes(reason=Reason.ACK)
                        replies.put(ClientMessage(disconnect_res=farewell))
                        return
                    task = serde.fit_ins_from_proto(order.fit_ins)
                    arrays = work(task.config, _unpack(task.parameters))
                    result = FitRes(Status(Code.OK, ""), _pack(arrays), 0, {})
                    replies.put(ClientMessage(fit_res=serde.fit_res_to_proto(result)))
        except grpc.RpcError as error:
            reason = str(error.details())
            if error.code() == grpc.StatusCode.PERMISSION_DENIED:
                raise GravidaError(f"The coordinator refused this site: {reason}.") from None
        finally:
            replies.put(None)
        if heard:
            log("The connection was lost. Reconnecting.")
            deadline, heard = time.monotonic() + wait, False
        if time.monotonic() >= deadline:
            raise GravidaError(
                f"No coordinator with matching keys answered at {address} within {wait:g} s: "
                f"{reason}"
            )
        time.sleep(_RETRY_SECONDS)
