"""Runs the library on a Python thread, while the algorithm's thread listens for Cancel.

Cancel then answers at once, even while Numba compiles. It also keeps pyproj off Qt's pooled threads, where the
context that it leaves behind is freed after one task, and crashes QGIS in the next.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from qgis.core import QgsProcessingFeedback, QgsProcessingMultiStepFeedback

from mdl_gis import Cancelled

Result = TypeVar("Result")
#: Given 0 to 1; False means stop.
Progress = Callable[[float], bool]
POLL_SECONDS = 0.05


def stop_if_cancelled(feedback: QgsProcessingFeedback) -> None:
    if feedback.isCanceled():
        raise Cancelled


def in_steps(count: int, feedback: QgsProcessingFeedback) -> QgsProcessingMultiStepFeedback:
    steps = QgsProcessingMultiStepFeedback(count, feedback)
    # It hears only of a Cancel that comes after it was made.
    stop_if_cancelled(feedback)
    return steps


def begin_step(steps: QgsProcessingMultiStepFeedback, step: int) -> QgsProcessingFeedback:
    steps.setCurrentStep(step)
    # It drops a percentage that equals the last one, even if that was the step before's.
    steps.setProgress(0)
    return steps


def run_cancellably(work: Callable[[Progress], Result], feedback: QgsProcessingFeedback) -> Result:
    """`work` must touch no QGIS object: after Cancel it outlives them, until it next reports progress."""
    result: Future[Result] = Future()
    abandoned = threading.Event()
    done = 0.0

    def progress(share: float) -> bool:
        nonlocal done
        done = share
        return not abandoned.is_set()

    def run() -> None:
        try:
            result.set_result(work(progress))
        except BaseException as error:
            result.set_exception(error)

    stop_if_cancelled(feedback)
    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        while thread.is_alive():
            thread.join(POLL_SECONDS)
            feedback.setProgress(100 * done)
            stop_if_cancelled(feedback)
    finally:
        abandoned.set()
    return result.result()
