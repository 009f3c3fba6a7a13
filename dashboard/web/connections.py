"""Limits on what clients that do nothing can hold. Uvicorn has one only between two requests."""

import asyncio
import socket
from typing import ClassVar

from uvicorn.protocols.http.h11_impl import H11Protocol

# Longer than a load balancer keeps an idle connection, so that it never sends into a closed one.
IDLE_SECONDS = 120
MAX_CONNECTIONS = 4000
MAX_UNSENT = 64 * 1024 * 1024


class Connection(H11Protocol):
    # Both have the connection that has been quiet for longest first.
    _open: ClassVar[dict["Connection", None]] = {}
    _stalled: ClassVar[dict["Connection", None]] = {}

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # Headers and body are written apart, and the body would wait 40 ms for an acknowledgement.
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._open[self] = None
        self._unsent, self._heard = 0, False
        self._timer = self.loop.call_later(IDLE_SECONDS, self._check)
        if len(self._open) > MAX_CONNECTIONS:
            next(one for one in self._open if one._waits_for_client())._drop()

    def data_received(self, data: bytes) -> None:
        self._note_progress()
        super().data_received(data)

    def pause_writing(self) -> None:
        super().pause_writing()
        self._stalled[self] = None
        unsent = sum(one.transport.get_write_buffer_size() for one in self._stalled)
        for one in list(self._stalled)[:-1]:
            if unsent > MAX_UNSENT:
                unsent -= one.transport.get_write_buffer_size()
                one._drop()

    def resume_writing(self) -> None:
        self._stalled.pop(self, None)
        self._note_progress()
        super().resume_writing()

    def connection_lost(self, exc: Exception | None) -> None:
        self._forget()
        super().connection_lost(exc)

    def _note_progress(self) -> None:
        self._heard = True
        self._open[self] = self._open.pop(self, None)

    def _waits_for_client(self) -> bool:
        is_answering = self.cycle and not (self.cycle.more_body or self.cycle.response_complete)
        return not is_answering or self in self._stalled

    def _check(self) -> None:
        unsent = self.transport.get_write_buffer_size()
        if self._waits_for_client() and not self._heard and unsent == self._unsent:
            self._drop()
        else:
            self._unsent, self._heard = unsent, False
            self._timer = self.loop.call_later(IDLE_SECONDS, self._check)

    def _drop(self) -> None:
        self._forget()
        self.transport.abort()

    def _forget(self) -> None:
        self._timer.cancel()
        self._open.pop(self, None)
        self._stalled.pop(self, None)
