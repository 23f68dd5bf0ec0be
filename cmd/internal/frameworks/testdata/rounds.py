"""What the producers for Celery and RQ share."""
import itertools
import select
import sys

PATIENCE = 60


def expect(got, want):
    if got != want:
        sys.exit(f"got {got!r}, want {want!r}")


def send_rounds(send):
    """Calls send with the number of each round, and returns its results."""
    results = map(send, itertools.count())
    rounds = list(itertools.islice(results, 20))
    print("under way", flush=True)
    while not select.select([sys.stdin], [], [], 0)[0]:
        rounds.append(next(results))
    return rounds + list(itertools.islice(results, 20))
