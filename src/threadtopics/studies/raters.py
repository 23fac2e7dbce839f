"""Decide whose answers count."""

from collections import defaultdict
from statistics import fmean
from typing import Any

from threadtopics.progress import logger
from threadtopics.studies.answers import Answer
from threadtopics.studies.key import Study


def screen_raters(
    study: Study, answers: list[Answer], min_accuracy: float, min_seconds: float
) -> tuple[list[Answer], list[dict[str, Any]]]:
    """The answers that count, without those to checks, and a row about each rater.

    A spreadsheet records no time, so only the page's raters can be dropped for haste.
    """
    by_rater = defaultdict(list)
    for answer in answers:
        by_rater[answer.rater].append(answer)
    kept, rows = [], []
    for rater, own in sorted(by_rater.items()):
        checks = [answer for answer in own if study.questions[answer.question].is_check]
        real = [answer for answer in own if not study.questions[answer.question].is_check]
        passed = sum(answer.choice in study.questions[answer.question].right for answer in checks)
        times = [answer.seconds for answer in own if answer.seconds is not None]
        seconds = fmean(times) if times else None
        dropped = None
        if checks and passed / len(checks) < min_accuracy:
            dropped = f"under {min_accuracy:.0%} on the checks"
        elif seconds is not None and seconds < min_seconds:
            dropped = f"under {min_seconds:g} seconds a question"
        else:
            kept += real
        if study.cap and len(own) > study.cap:
            logger.warning("%s gave %d answers, over the cap of %d.", rater, len(own), study.cap)
        rows.append(
            {
                "rater": rater,
                "answers": len(real),
                "checks": len(checks),
                "checks_passed": passed,
                "seconds": seconds,
                "dropped": dropped,
            }
        )
    return kept, rows
