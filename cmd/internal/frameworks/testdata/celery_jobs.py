"""The only settings are the URL and the retry delay."""
import os
import time

from celery import Celery

app = Celery(broker=os.environ["REDIS_URL"], backend=os.environ["REDIS_URL"])


def finish(task, kind, number):
    with open(os.environ["FINISHED"], "a") as record:
        record.write(f"{kind} {number} {task.request.retries + 1} {os.getpid()}\n")
    return [kind, number]


@app.task(bind=True)
def immediate(task, number):
    return finish(task, "immediate", number)


@app.task(bind=True)
def scheduled(task, number, due):
    return finish(task, "scheduled" if time.time() >= due else "early", number)


@app.task(bind=True)
def retried(task, number):
    if task.request.retries == 0:
        raise task.retry(countdown=2)
    return finish(task, "retried", number)


@app.task
def echo(value):
    return value
