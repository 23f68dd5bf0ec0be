import subprocess
import sys
import time

import celery
import redis

from celery_jobs import echo, immediate, retried, scheduled
from rounds import PATIENCE, expect, send_rounds


def send_round(number):
    results = {
        "immediate": immediate.delay(number),
        "scheduled": scheduled.apply_async((number, time.time() + 2), countdown=2),
        "retried": retried.delay(number),
    }
    # Waiting here keeps a subscription to a result open at most moments, the kill's included.
    expect(results["immediate"].get(PATIENCE), ["immediate", number])
    return results


print(f"Celery {celery.__version__}, redis-py {redis.__version__}")
rounds = send_rounds(send_round)
for number, results in enumerate(rounds):
    for kind, result in results.items():
        expect(result.get(PATIENCE), [kind, number])

# A chord gathers its results in a sorted set.
expect(celery.chord(echo.s(i) for i in range(5))(echo.s()).get(PATIENCE), list(range(5)))

ping = subprocess.check_output(
    [sys.executable, "-m", "celery", "--app", "celery_jobs", "inspect", "ping"], text=True)
expect(ping.split()[2:], "OK pong 1 node online.".split())

print(f"sent {len(rounds)} rounds")
