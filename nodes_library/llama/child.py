"""The program that runs llama.cpp's server.

It reads its settings as one line of JSON, prints the address once the model is loaded, and ends when its input
closes. The system closes that pipe however the parent ends, so the server never outlives it.
"""

import json
import os
import sys
import threading
from functools import reduce


def end_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    threading.Thread(target=end_with_parent).start()
    to_parent = os.dup(1)
    os.dup2(2, 1)
    # Threads that spin while they wait for each other slow to a crawl when another program needs a core.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    try:
        import xllamacpp

        params = xllamacpp.CommonParams()
        for name, value in settings.items():
            *path, last = name.split(".")
            setattr(reduce(getattr, path, params), last, value)
        server = xllamacpp.Server(params)
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    os.write(to_parent, f"{server.listening_address}\n".encode())
    threading.Event().wait()


if __name__ == "__main__":
    main()
