"""The address guard: connections go only to public addresses, and to the private ones that are listed."""

import asyncio
import socket
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

import httpcore2
import httpx2

from nodes_library.errors import StepError

NAT64 = ip_network("64:ff9b::/96")
SECONDS_PER_ADDRESS = 3.0
"""How long an address may take to answer while the host has others to try."""


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        inner = IPv4Address(int(address) & 0xFFFFFFFF) if address in NAT64 else address.ipv4_mapped or address.sixtofour
        if inner:
            return is_public(inner)
        if address.is_site_local:
            return False
    return address.is_global and not address.is_multicast and not address.is_reserved


class Guard(httpcore2.AsyncNetworkBackend):
    """Resolves a host once and connects to an address that it checked, so a second look-up cannot change it."""

    def __init__(self, private_hosts: Iterable[str]) -> None:
        self._sockets = httpcore2.AnyIOBackend()
        self._hosts: set[str] = set()
        self._ranges = []
        for entry in filter(None, (entry.strip().lower() for entry in private_hosts)):
            try:
                self._ranges.append(ip_network(entry.strip("[]"), strict=False))
            except ValueError:
                self._hosts.add(entry.split("://")[-1].split("/")[0].replace("[", "").replace("]", ""))

    def allows(self, host: str, port: int, address: str) -> bool:
        found = ip_address(address)
        return (
            is_public(found)
            or not self._hosts.isdisjoint({host, f"{host}:{port}", address, f"{address}:{port}"})
            or any(found in listed for listed in self._ranges)
        )

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore2.AsyncNetworkStream:
        try:
            found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            raise StepError(
                f"The host '{host}' was not found. Check the address and the internet connection."
            ) from None
        addresses = dict.fromkeys(str(entry[4][0]) for entry in found)
        allowed = [address for address in addresses if self.allows(host, port, address)]
        if not allowed:
            raise StepError(
                f"'{host}' is a private address, which flows may not call. "
                f"To allow it, add {host} to the setting FLOWLOOM_PRIVATE_HOSTS and start Flowloom again.",
                final=True,
            )
        for address in allowed[:-1]:
            with suppress(httpcore2.ConnectError, httpcore2.ConnectTimeout):
                return await self._sockets.connect_tcp(address, port, SECONDS_PER_ADDRESS)
        return await self._sockets.connect_tcp(allowed[-1], port, timeout)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


class GuardedTransport(httpx2.AsyncHTTPTransport):
    def __init__(self, private_hosts: Iterable[str]) -> None:
        # The base class has no parameter for a network backend, and its pool is all that it holds.
        self._pool = httpcore2.AsyncConnectionPool(
            ssl_context=httpx2.create_ssl_context(),
            max_connections=200,
            max_keepalive_connections=20,
            keepalive_expiry=5,
            network_backend=Guard(private_hosts),
        )
