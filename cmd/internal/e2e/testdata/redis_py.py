"""Uses the server on the given loopback port as a redis-py program would."""

import sys
import threading

import redis


def check(got, want):
    if got != want:
        sys.exit(f"got {got!r}, want {want!r}")


for protocol in (2, 3):
    r = redis.Redis("127.0.0.1", int(sys.argv[1]), db=protocol, protocol=protocol, client_name="worker")
    check(r.ping(), True)
    check(r.info()["role"], "master")
    check(r.rpush("jobs", "a", b"\x00\xff\r\n", "c"), 3)
    check(r.lpop("jobs", 2), [b"a", b"\x00\xff\r\n"])
    check(r.lpop("none"), None)
    check(r.blpop(["none"], 0.01), None)
    check(list(r.scan_iter()), [b"jobs"])
    for transaction in (True, False):
        pipe = r.pipeline(transaction)
        check(pipe.rpush("p", "x").set("n", 1, ex=60).incr("n").lpop("p").execute(), [1, True, 2, b"x"])

    producer = threading.Timer(0.01, r.rpush, ("inbox", "job"))
    producer.start()
    check(r.blmove("inbox", "working", 20, "LEFT", "RIGHT"), b"job")
    producer.join()
    check(r.lrem("working", 1, "job"), 1)
    print(f"RESP{protocol} ok")
