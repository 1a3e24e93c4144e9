import json
import os
import time
from pathlib import Path
from unittest import mock


def main():
    with mock.patch("time.sleep") as sleep, mock.patch("time.time", side_effect=[10, 12]):
        began = time.time()
        time.sleep(5)
        print(time.time() - began, sleep.call_count)
    with mock.patch("json.dumps") as dumps, mock.patch("os.path.exists") as exists:
        json.dumps(os.path.exists(Path()))  # noqa: PTH110
    with mock.patch("builtins.open") as opened, mock.patch("socket.socket") as made:
        calls = [dumps.call_count, exists.call_count]
    print(calls, opened.call_count, made.call_count)


main()
