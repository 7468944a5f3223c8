"""Jobs for the runner's tests, in a module that a worker can import."""

import os
import time

import numpy as np

from outlier_app import progress
from outlier_app.errors import InputError
from outlier_app.jobs.runner import Step


def wait_for(gate):
    progress.report("Waiting", 0.5, preview=os.getpid())
    while not gate.exists():
        time.sleep(0.01)
    return "through"


def refuse():
    raise InputError("No such thing.")


def exhaust_memory():
    return bytearray(2**62)


def chatter():
    print("a library that prints", flush=True)
    return "clean"


class Stuck:
    def __reduce__(self):
        time.sleep(600)


def answer_halfway():
    return np.ones(100_000), Stuck()


def warm_in_two_steps(folder):
    """Each leaves a file."""
    first = folder / f"first-{os.getpid()}"
    if first.exists():
        return (folder / f"second-{os.getpid()}").touch()
    first.touch()
    return Step.WHEN_QUIET
