"""The worker process: R, embedded by rpy2, answering requests on its standard streams.

Run as a script by the runtime's Python, so it imports nothing of pybridge. A frame is a length and
that many bytes. A request is one frame; a reply is R's answer, then what R printed, then what it
wrote to its error stream. An empty first reply, sent before any request, says that R is ready.
"""

import contextlib
import os
import shutil
import signal
import struct
import sys
import threading
from io import BufferedReader, BufferedWriter
from typing import Any, NoReturn

LENGTH = struct.Struct("=q")


def leave(scratch: str) -> NoReturn:
    shutil.rmtree(scratch, ignore_errors=True)
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)  # ends this process and any that R has started
    os._exit(0)


def watch(
    requests: BufferedReader, arrived: threading.Lock, taken: threading.Lock, scratch: str
) -> None:
    """Watch the pipe even while R is busy, and exit when it closes, as the parent is then gone."""
    while requests.peek(1):
        arrived.release()
        taken.acquire()
    leave(scratch)


def claim_standard_streams() -> tuple[BufferedReader, BufferedWriter]:
    """Move the channel off descriptors 0 and 1, where R and its children could reach it."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, replies


def start_r(scripts: str, printed: list[str], messages: list[str]) -> tuple[Any, Any]:
    """Start R and load the scripts. From then on, R's output is added to the two lists."""
    try:
        from rpy2 import rinterface
        from rpy2.rinterface_lib import openrlib

        callbacks = vars(sys.modules["rpy2.rinterface_lib.callbacks"])
        callbacks.update(
            consolewrite_print=log,
            consolewrite_warnerror=log,
            showmessage=log,
            consoleread=lambda prompt: "",
            cleanup=lambda *_: os._exit(0),
        )
        rinterface.embedded.set_initoptions(("pybridge", "--no-echo", "--no-save", "--no-restore"))
        rinterface.initr(interactive=False)
        if sys.platform != "win32":
            # rpy2 would call Python, to do nothing, at each of R's checks for an interrupt.
            openrlib.rlib.ptr_R_ProcessEvents = openrlib.ffi.NULL
        # Compiling these vectorised functions costs more than it saves.
        rinterface.evalr("compiler::enableJIT(0)")
        folders = rinterface.baseenv["source"](f"{scripts}/load.R")[0]
        server = folders[0]["start_serving"](folders)
    except Exception as error:
        # R has logged its own reason by now, and a traceback through rpy2 would bury it.
        if str(error) and type(error).__name__ != "RRuntimeError":
            log(f"{type(error).__name__}: {error}\n")
        os._exit(1)
    callbacks.update(consolewrite_print=printed.append, consolewrite_warnerror=messages.append)
    return rinterface, server


def log(text: str) -> None:
    """Write to the worker's log, which the parent shows if R fails to start or dies."""
    print(text, end="", file=sys.stderr, flush=True)


def bytes_of(raw: Any) -> Any:
    """An R raw vector's own memory, for which rpy2 has no method."""
    from rpy2.rinterface_lib import openrlib

    return openrlib.ffi.buffer(openrlib.rlib.RAW(raw.__sexp__._cdata), len(raw))


def serve(scripts: str, scratch: str) -> None:
    requests, replies = claim_standard_streams()
    arrived, taken = threading.Lock(), threading.Lock()
    arrived.acquire()
    taken.acquire()
    threading.Thread(target=watch, args=(requests, arrived, taken, scratch), daemon=True).start()
    printed: list[str] = []
    messages: list[str] = []
    rinterface, server = start_r(scripts, printed, messages)
    allocate, receive, respond = rinterface.baseenv["raw"], server["receive"], server["respond"]

    def reply(answer: memoryview | bytes) -> None:
        for frame in (answer, "".join(printed).encode(), "".join(messages).encode()):
            replies.write(LENGTH.pack(len(frame)))
            replies.write(frame)
        replies.flush()
        printed.clear()
        messages.clear()

    reply(b"")
    while arrived.acquire():
        (size,) = LENGTH.unpack(requests.read(LENGTH.size))
        request = allocate(float(size))
        if requests.readinto(bytes_of(request)) < size:
            return
        taken.release()
        receive(request)
        del request  # lets R free the bytes before the work starts
        answer = respond()
        reply(bytes_of(answer))
        del answer


if __name__ == "__main__":
    with contextlib.suppress(BrokenPipeError, struct.error):  # the parent left in mid-message
        serve(*sys.argv[1:])
    leave(sys.argv[2])
