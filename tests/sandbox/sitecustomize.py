"""Loaded by every process that a test starts: a fake resolver, and no way out of loopback.

FAKE_DNS is JSON from a name to its answers, one list of addresses for each lookup in turn.
"""

import json
import os
import socket
import sys
from functools import cache
from ipaddress import ip_address

_resolve = socket.getaddrinfo


@cache
def _answers():
    return {"localhost": [["127.0.0.1"]]} | json.loads(os.environ.get("FAKE_DNS", "{}"))


def _fake_resolve(host, port, family=0, type=0, proto=0, flags=0):
    answers = _answers().get(host, [[host]])
    addresses = answers.pop(0) if len(answers) > 1 else answers[0]
    numeric = flags | socket.AI_NUMERICHOST
    return [found for a in addresses for found in _resolve(a, port, family, type, proto, numeric)]


def _refuse_outside(event, arguments):
    if event == "socket.connect" and isinstance(arguments[1], tuple):
        address = arguments[1][0]
        if address != "localhost" and not ip_address(address).is_loopback:
            print("LEFT LOOPBACK", address, file=sys.stderr)
            raise ConnectionRefusedError(address)


socket.getaddrinfo = _fake_resolve
sys.addaudithook(_refuse_outside)
