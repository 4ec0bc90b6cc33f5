"""Parses scores. The one definition of a pass, an error and partial credit."""

import math
import re
from collections.abc import Mapping
from enum import IntEnum
from itertools import compress

import numpy as np

from calculator.readers.cells import is_blank, parse_number
from calculator.readers.column import Bools, Cell, Column, Floats, Ints
from calculator.series import Scale, StatedScore

WORDS_BY_SCORE = {
    1.0: "true t yes y pass passed p correct c success resolved solved ok ✓ ✔ ✅",
    0.0: "false f no n fail failed incorrect i failure unresolved unsolved wrong timeout ✗ ✘ ❌",
    0.5: "partial",
    math.nan: "error errored",
}
WORD_SCORES = {word: score for score, words in WORDS_BY_SCORE.items() for word in words.split()}
WORD_SCORES |= {"timed out": 0.0, "正确": 1.0, "通过": 1.0, "错误": 0.0, "未通过": 0.0}
MAX_SCORE_TOLERANCE = 1e-6
UNIT_SCALE = Scale()

# An error column often holds a failed assertion, which is the model's own fail.
OUTAGE = re.compile(
    r"rate.?limit|too many requests|overloaded|quota|service.?unavailable|internal.?server"
    r"|bad.?gateway|gateway.?time|\bapi.?\w*error|connection.?(error|reset|refused)",
    re.IGNORECASE,
)
NO_ERROR_WORDS = {"false", "0", "0.0", "none", "null", "no"}


class ErrorKind(IntEnum):
    NONE = 0
    UNKNOWN = 1  # makes a blank result an errored sample
    OUTAGE = 2  # also makes a zero an errored sample


def classify_error(cell: Cell) -> ErrorKind:
    text = str(cell)[:1000]
    if is_blank(cell) or text.strip().lower() in NO_ERROR_WORDS:
        return ErrorKind.NONE
    return ErrorKind.OUTAGE if OUTAGE.search(text) else ErrorKind.UNKNOWN


def mark_outages(is_outage: list[bool]) -> Ints:
    return np.where(is_outage, ErrorKind.OUTAGE, ErrorKind.NONE)


class ParsedResults:
    """The meaning of each distinct value in a column of results."""

    def __init__(self, results: Column) -> None:
        self.cells = cells = results.values
        self.scores: Floats = np.fromiter(map(parse_number, cells), np.float64, len(cells))
        self.is_number: Bools = ~np.isnan(self.scores)
        self.is_blank: Bools = np.zeros(len(cells), bool)
        self.is_invalid: Bools = np.zeros(len(cells), bool)
        other_codes = np.flatnonzero(~self.is_number).tolist()
        words = {code: str(cells[code]).strip().lower() for code in other_codes}
        # P is a pass beside F, and partial credit beside Inspect's C and I.
        is_inspect = not {"c", "i"}.isdisjoint(words.values())
        for code, word in words.items():
            if word in WORD_SCORES and not (word == "c" and "f" in words.values()):  # letter grades
                self.scores[code] = 0.5 if is_inspect and word == "p" else WORD_SCORES[word]
            elif is_blank(cells[code]):
                self.is_blank[code] = True
            else:
                self.is_invalid[code] = True

    @property
    def is_word(self) -> Bools:
        return ~self.is_number & ~np.isnan(self.scores)

    @property
    def accepts_scale(self) -> bool:
        """Whether some value needs a scale. Words and percentages up to 100% have their own."""
        if find_out_of_scale(self.scores, UNIT_SCALE).any():
            return True
        return any("%" not in str(cell) for cell in compress(self.cells, self.is_number))

    @property
    def is_pass_fail(self) -> bool:
        """Whether there are results, and each is a pass, a fail, half credit or an error."""
        is_valid = not self.is_invalid.any() and not self.is_blank.all()
        return is_valid and has_only_half_steps(self.scores[~np.isnan(self.scores)], UNIT_SCALE)


def expand_partial_letter(results: Column) -> Column:
    """Spell out a P that means partial credit, since a subset of the rows may have no C or I."""
    if len(results.values) > len(WORD_SCORES):
        return results
    parsed = ParsedResults(results)
    if not (is_partial := parsed.is_word & (parsed.scores == 0.5)).any():
        return results
    cells = zip(results.values, is_partial, strict=True)
    return results.replace_values(["partial" if flag else cell for cell, flag in cells])


def find_out_of_scale(scores: Floats, scale: Scale) -> Bools:
    return (scores < scale.minimum) | (scores > scale.maximum + MAX_SCORE_TOLERANCE)


def has_only_half_steps(scores: Floats, scale: Scale) -> bool:
    """Whether every score is the minimum, the midpoint or the maximum of `scale`."""
    midpoint = (scale.minimum + scale.maximum) / 2
    return bool(
        ((scores == scale.minimum) | (scores == midpoint) | (scores == scale.maximum)).all()
    )


def normalize_scores(scores: Floats, scale: Scale) -> Bools:
    """Set NaN to the minimum and near-maximum scores to the maximum. Return where NaN was."""
    errored = np.isnan(scores)
    scores[errored] = scale.minimum
    scores[scores >= scale.maximum - MAX_SCORE_TOLERANCE] = scale.maximum
    return errored


def parse_stated_scores(
    values: Mapping[str, object] | None, max_score: float = 1
) -> tuple[StatedScore, ...]:
    """Parse {"pass@5": 0.7}, {"pass_at_5": 0.7} or {"5": 0.7}, skipping anything else."""
    return tuple(
        StatedScore(int(match[1]), value / max_score)
        for name, value in (values or {}).items()
        if (match := re.fullmatch(r"(?:pass@|pass_at_)?([1-9][0-9]{0,5})", name))
        and isinstance(value, int | float)
        and 0 <= value <= max_score
    )
