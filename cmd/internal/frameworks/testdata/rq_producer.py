import os
import time
from datetime import datetime, timezone

import redis
import rq

from rounds import PATIENCE, expect, send_rounds
from rq_jobs import finish, scheduled

queue = rq.Queue(connection=redis.from_url(os.environ["REDIS_URL"]))


def send_round(number):
    due = int(time.time()) + 2  # RQ schedules by whole seconds.
    jobs = {
        "immediate": queue.enqueue(finish, "immediate", number),
        "scheduled": queue.enqueue_at(datetime.fromtimestamp(due, timezone.utc), scheduled, number, due),
        "retried": queue.enqueue(finish, "retried", number, retry=rq.Retry(max=1, interval=1)),
    }
    # This blocks in XREAD at most moments, the kill's included.
    expect(jobs["immediate"].latest_result(timeout=PATIENCE).return_value, ["immediate", number])
    return jobs


print(f"RQ {rq.VERSION}, redis-py {redis.__version__}")
rounds = send_rounds(send_round)

deadline = time.time() + PATIENCE
while queue.finished_job_registry.count < 3 * len(rounds) and time.time() < deadline:
    time.sleep(0.1)
expect(queue.finished_job_registry.count, 3 * len(rounds))
for number, jobs in enumerate(rounds):
    for kind, job in jobs.items():
        expect(job.return_value(), [kind, number])
for rest in queue, queue.started_job_registry, queue.scheduled_job_registry, queue.failed_job_registry:
    expect(rest.count, 0)
expect([worker.successful_job_count for worker in rq.Worker.all(queue=queue)], [3 * len(rounds)])

print(f"sent {len(rounds)} rounds")
