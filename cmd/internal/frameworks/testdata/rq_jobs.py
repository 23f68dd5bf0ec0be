import os
import time

from rq import get_current_job


def finish(kind, number):
    attempt = 2 if get_current_job().retries_left == 0 else 1
    if kind == "retried" and attempt == 1:
        raise RuntimeError("the first attempt fails")
    with open(os.environ["FINISHED"], "a") as record:
        record.write(f"{kind} {number} {attempt} {os.getpid()}\n")
    return [kind, number]


def scheduled(number, due):
    return finish("scheduled" if time.time() >= due else "early", number)
