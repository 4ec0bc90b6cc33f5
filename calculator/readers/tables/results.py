"""Which columns hold the results, and in which layout."""

import re
from collections.abc import Callable

import numpy as np

from calculator.readers.cells import hash_answer, parse_number
from calculator.readers.column import Column, Floats, join_columns
from calculator.readers.errors import OptionName, ParseError
from calculator.readers.scoring import ParsedResults, find_out_of_scale
from calculator.readers.tables import names
from calculator.readers.tables.counts import CountSelector
from calculator.readers.tables.references import check_results_are_not_answers
from calculator.readers.tables.result_columns import ColumnProfiles, Layout, ResultColumns
from calculator.readers.tables.series import get_label_names
from calculator.readers.tables.state import TableState
from calculator.readers.text import quote_value, quote_values
from calculator.series import Scale

FLAG_NAME = re.compile(r"(is|has|was|use|with)\b|.*(valid|ok|label|labell?ed|cached|truncated)$")

# Best first. A tier marked True applies only to a column whose values are all passes and fails.
RESULT_TIERS: list[tuple[Callable[[str], bool], bool]] = [
    (lambda name: name in names.VERDICT, False),
    (lambda name: name in names.ACCURACY, False),
    (lambda name: name in names.OUTCOME, True),
    (lambda name: names.has_result_suffix(name, names.VERDICT_SUFFIXES), True),
    (lambda name: name in names.SCORE, False),
    (names.is_standard_result, False),
    (lambda name: names.has_result_suffix(name, names.SCORE_SUFFIXES), False),
    (lambda name: name in names.STATUS, True),
]
VERDICT_TIER_COUNT = 4
SCORE_SUFFIX_TIER = 6
MIN_EVIDENCE_ROW_COUNT = 10  # with fewer right or wrong answers, a flag could agree by chance
MIN_CALL_SUCCESS_RATE = 0.9


class ResultSelector:
    def __init__(self, state: TableState) -> None:
        self.state = state
        self.table = state.table
        self.named = list(state.mapping.result_columns)
        self.profiles = ColumnProfiles(state.table.columns)

    def select_results(self, has_repeated_ids: bool) -> ResultColumns:
        scalars = self.named or self._select_scalars()
        results = (
            self._select_lists(scalars)
            or CountSelector(self.state, self.profiles, scalars).select_counts(has_repeated_ids)
            or (self._select_scalar_layout(scalars) if scalars else self._select_unnamed_results())
        )
        if any(n.lower() in ("true", "false") or parse_number(n) in (0, 1) for n in results.names):
            raise ParseError("the first row holds results. Add a header, such as “id,passed”.")
        if not self.named and results.layout == Layout.SAMPLES:
            check_results_are_not_answers(self.state, results.names)
        if (first := results.names[0]) in names.SCORE and results.layout == Layout.SAMPLES:
            self._divide_by_max_score(first)
        if not self.named and first in names.STATUS and self.profiles[first].is_numeric:
            self.state.notes.append("Read a status of 1 as a pass, and 0 as a fail.")
        results.assign_roles(self.state)
        return results

    def add_other_results(self, results: ResultColumns, is_split: bool) -> ResultColumns:
        """Add the variants of a lone verdict as series, and name any other results in a note."""
        unused = [] if self.named or results.has_counts else self.state.get_unused_names()
        others = [n for n in unused if names.is_graded_result(n) or names.is_verdict_variant(n)]
        others = [name for name in others if not self.profiles[name].is_invalid.any()]
        # In a split table a second scorer would rename the series, which stored runs pair by.
        if not is_split and results.layout == Layout.SAMPLES and len(results.names) == 1:
            kind = results.names + [name for name in others if name not in names.VERDICT]
            kind = [name for name in kind if "correct" in names.split_words(name)]
            kind = [name for name in kind if np.isin(self.profiles[name].scores, (0, 1)).all()]
            if results.names[0] in kind and kind[0] in names.VERDICT:
                (results := ResultColumns(Layout.SAMPLES, kind)).assign_roles(self.state)
        if others := [name for name in others if name not in results.names]:
            self.state.notes.append(f"Did not score the result columns {quote_values(others)}.")
        return results

    def _divide_by_max_score(self, name: str) -> None:
        state, profile = self.state, self.profiles[name]
        for max_name in names.MAX_SCORE.select_best(state.get_unused_names())[:1]:
            is_fraction = profile.has_fractions and not (profile.scores > 1).any()
            is_points = profile.is_numeric and not (is_fraction or profile.is_invalid.any())
            maximums = self.profiles[max_name].row_scores
            has_option = state.options.scale or state.options.pass_value
            if is_points and not has_option and (maximums > 0).all() and (maximums != 1).any():
                fractions = Column.from_numbers(profile.row_scores / maximums)
                self.table.columns[name] = join_columns(  # NaN keeps its cell: blank or "error"
                    fractions, profile.column, lambda x, cell: cell if np.isnan(x) else x
                )
                state.notes.append(f"Divided {quote_value(name)} by {quote_value(max_name)}.")

    def _get_tier(self, name: str) -> int | None:
        is_prefixed = name not in names.ACCURACY and names.has_result_suffix(name, {"accuracy"})
        if is_prefixed and self._has_pass_fail_words(name):
            return VERDICT_TIER_COUNT - 1
        for tier, (is_match, needs_pass_fail) in enumerate(RESULT_TIERS):
            if is_match(name) and not names.is_attempt_result(name):
                profile = self.profiles[name]
                has_scores = (profile.is_number | profile.is_word).any()
                is_valid = has_scores and (profile.is_pass_fail or not needs_pass_fail)
                return tier if is_valid else None
        return None

    def _select_scalars(self) -> list[str]:
        """Return the best columns that are named as results."""
        profiles = self.profiles
        candidates = list(filter(names.is_result, self.state.get_unused_names()))
        tiers = {name: tier for name in candidates if (tier := self._get_tier(name)) is not None}
        if self.state.options.scale:
            graded = [n for n in tiers if profiles[n].is_numeric and not profiles[n].is_pass_fail]
            candidates = graded or candidates
        if any(
            tier < VERDICT_TIER_COUNT and name not in names.MAY_BE_CALL_STATUS
            for name, tier in tiers.items()
        ):
            candidates = [
                n for n in candidates if not self._may_be_call_status(n, has_alternative=True)
            ]
        primary = names.PRIMARY_RESULT.select_best(n for n in candidates if not names.get_depth(n))
        if primary and primary[0] in names.VERDICT:
            verdicts = names.VERDICT.select_best(candidates)
            # Beside is_correct, a column called `correct` may hold the right answer.
            return [name for name in verdicts if not profiles[name].is_mostly_text] or verdicts
        if len(primary) == 1 and profiles[primary[0]].is_pass_fail:
            return primary
        orders = {n: (names.get_depth(n), tiers[n]) for n in candidates if n in tiers}
        return [name for name, order in orders.items() if order == min(orders.values())]

    def _may_be_call_status(self, name: str, has_alternative: bool) -> bool:
        """Whether a column such as `success` may say only that the call returned."""
        if name not in names.MAY_BE_CALL_STATUS or not self.profiles[name].is_pass_fail:
            return False
        scores = self.profiles[name].row_scores
        is_explained = np.isnan(scores)
        for error_name in self.table.numbers.keys() - self.table.lengths.keys():
            if has_alternative and error_name in names.ERROR:
                is_explained |= self.table.numbers[error_name] > 0
        return bool(((scores == 1) | is_explained).all() and (scores == 1).any())

    def _ignores_score(self, name: str, score_name: str) -> bool:
        """Whether `name` seldom fails, or fails only unscored rows, and passes as low a score."""
        passed, scores = self.profiles[name].row_scores == 1, self.profiles[score_name].row_scores
        failed_scores = scores[~passed & ~np.isnan(scores)]
        is_rare = not len(failed_scores) or passed.mean() >= MIN_CALL_SUCCESS_RATE
        return bool(is_rare and (scores[passed] <= failed_scores.max(initial=0)).any())

    def _select_lists(self, scalars: list[str]) -> ResultColumns | None:
        lists = [name for name in self.table.lengths if name in self.table.columns]
        if self.named:
            return ResultColumns(Layout.LISTS, self.named) if self.named[0] in lists else None
        lists = [name for name in lists if "test" not in name.lower()]
        orders = {name: tier for name in lists if (tier := self._get_tier(name)) is not None}
        named_lists = [name for name, tier in orders.items() if tier == min(orders.values())]
        found = named_lists or list(filter(self._has_only_booleans, lists))
        for name in found if scalars else ():
            # A list holds samples only if the scalar beside it is pass@n. Otherwise it holds tests.
            lengths, scalar = self.table.lengths[name], self.profiles[scalars[0]].row_scores
            c = self._sum_lists(name, 1.0 * (self.profiles[name].row_scores == 1))
            if (scalar == (c > 0)).all() and (named_lists or (scalar != (c == lengths)).any()):
                return ResultColumns(Layout.LISTS, [name])
        if scalars or not found:
            return None
        name, lengths = found[0], self.table.lengths[found[0]]
        means = self._sum_lists(name, self.profiles[name].row_scores) / np.maximum(lengths, 1)
        for flag in () if named_lists else self.state.get_unused_names():
            if (means % 1 > 0).any() and (self.profiles[flag].row_scores == (means == 1)).all():
                return ResultColumns(Layout.SAMPLES, [flag])  # it is all(list)
        first_row = self.table.first_rows[0]
        criteria = [n for n in first_row if n in names.CHECK_LIST and n not in found]
        criteria = [
            n for n in criteria if type(first_row[n]) is list and len(first_row[n]) == lengths[0]
        ]
        if criteria and found == [name] and lengths.all() and not np.isnan(means).any():
            self.table.columns[name] = Column.from_numbers(means)
            del self.table.lengths[name]
            self.state.notes.append(f"Averaged each list over its {quote_values(criteria)}.")
            return ResultColumns(Layout.MEANS, found)
        if not named_lists and (len(found) > 1 or lengths.min() < lengths.max()):
            reason = f"the lists in {quote_values(found)} could hold samples or the checks on one."
            raise self.state.build_error(reason, found)
        return ResultColumns(Layout.LISTS, found)

    def _sum_lists(self, name: str, values: Floats) -> Floats:
        lengths = self.table.lengths[name]
        return 1.0 * np.bincount(np.repeat(np.arange(len(lengths)), lengths), values, len(lengths))

    def _has_only_booleans(self, name: str) -> bool:
        value_types = set(map(type, self.table.columns[name].values)) - {type(None)}
        return value_types == {bool} and not names.get_depth(name)

    def _select_scalar_layout(self, scalars: list[str]) -> ResultColumns:
        if len(scalars) > 1 and all(map(names.is_attempt_result, scalars)):
            return ResultColumns(Layout.ATTEMPTS, scalars)
        if not self.named:
            self._check_no_alternatives(scalars)
        alternatives = [
            n for n in self.table.names if names.is_standard_result(n) and n not in scalars
        ]
        if not self.named and all(name in names.MAY_BE_CALL_STATUS for name in scalars):
            unused = [name for name in self.state.get_unused_names() if name not in scalars]
            found = [name for name in unused if name in alternatives]
            is_constant = all(self._may_be_call_status(n, bool(alternatives)) for n in scalars)
            if is_constant or any(self._ignores_score(scalars[0], name) for name in found):
                found = found or list(filter(self._has_pass_fail_words, unused)) or scalars
                fault = "never marks an answer as wrong" if is_constant else "passes low scores"
                reason = f"{quote_value(scalars[0])} {fault}, so it may mean only that the call"
                raise self.state.build_error(f"{reason} returned.", found[:1])
        are_means = any(map(self._is_mean, scalars))
        return ResultColumns(Layout.MEANS if are_means else Layout.SAMPLES, scalars)

    def _check_no_alternatives(self, scalars: list[str]) -> None:
        """A graded score, or a column such as judge_accuracy, may be one result of many."""
        tier, first = self._get_tier(scalars[0]), self.profiles[scalars[0]]
        scale = self.state.options.scale
        is_graded = not scale and first.is_numeric and not first.is_pass_fail
        needs_scale = is_graded and bool((first.scores > 1).any())
        if needs_scale:
            scale = Scale(0, 5 * np.ceil(np.nanmax(first.scores) / 5))
        is_rating = scale and scalars[0] not in names.SCORE and first.is_numeric
        prefixes = {names.split_words(name)[:1] for name in scalars}

        def is_alternative(name: str) -> bool:
            profile = self.profiles[name]
            if scale and is_rating and profile.is_numeric:
                return not find_out_of_scale(profile.scores, scale).any()
            is_sibling = profile.is_numeric and names.split_words(name)[:1] in prefixes
            if tier == SCORE_SUFFIX_TIER:
                return is_sibling or self._has_pass_fail_words(name)
            is_flag = names.get_key(name) != "match" and self._has_yes_no_words(name)
            is_verdict = self._has_pass_fail_words(name) and {0, 1} <= set(profile.scores)
            return is_graded and is_verdict and not is_flag

        if tier != SCORE_SUFFIX_TIER and not is_rating and not is_graded:
            return
        labels = get_label_names(self.state)
        roles = (names.GROUP, names.ATTEMPT, names.ID)
        alternatives = [
            n for n in labels if not any(n in role for role in roles) and is_alternative(n)
        ]
        if alternatives:
            reason = f"{quote_values(scalars + alternatives, 3)} could each be the result."
            if tier != SCORE_SUFFIX_TIER and all(map(self._has_pass_fail_words, alternatives)):
                raise self.state.build_error(reason, alternatives)
            reason += " Give their scale too." if needs_scale else ""
            option: OptionName | None = "scale" if needs_scale else None
            raise self.state.build_error(reason, scalars + alternatives, option)

    def _is_mean(self, name: str) -> bool:
        is_fraction = self.profiles[name].has_fractions and not self.state.options.scale
        return name in names.RATE or name in names.MEAN or (name in names.ACCURACY and is_fraction)

    def _has_pass_fail_words(self, name: str) -> bool:
        profile = self.profiles[name]
        return name not in names.REFERENCE and profile.is_pass_fail and not profile.is_number.any()

    def _has_yes_no_words(self, name: str) -> bool:
        words = {str(value).strip().lower() for value in self.table.columns[name].values}
        return not words.isdisjoint({"yes", "no", "true", "false"})

    def _is_implicit_verdict(self, name: str) -> bool:
        """Whether a pass/fail column is a result, though its name alone would not show that."""
        if name in names.EXECUTION_ACCURACY:
            return True
        if names.has_result_suffix(name, {"verdict"}) and self._has_pass_fail_words(name):
            return not self._has_yes_no_words(name)
        return self._agrees_with_answers(name)

    def _agrees_with_answers(self, name: str) -> bool:
        """Whether it passes every answer that equals the reference, and fails most others."""
        table = self.table
        answer_names = names.ANSWER.select_best(table.numbers.keys() - table.lengths.keys())
        reference_names = names.REFERENCE.select_best(table.get_scalar_names())
        if len(answer_names) != 1 or len(reference_names) != 1:
            return False
        answers = table.numbers[answer_names[0]]
        is_equal = answers == table.columns[reference_names[0]].to_array(hash_answer)
        scores = self.profiles[name].row_scores
        equal_scores, other_scores = scores[is_equal], scores[~is_equal & ~np.isnan(answers)]
        if min(len(equal_scores), len(other_scores)) < MIN_EVIDENCE_ROW_COUNT:
            return False
        # A grader also passes some answers that differ only in form, such as 8.00 for 8.
        return bool((equal_scores == 1).all() and (other_scores == 0).mean() >= 0.9)

    def _select_unnamed_results(self) -> ResultColumns:
        unused = self.state.get_unused_names()
        attempts = list(filter(names.is_attempt_result, unused))
        if len(set(map(names.get_key, attempts))) == len(attempts) > 1:
            return ResultColumns(Layout.ATTEMPTS, attempts)
        words = list(filter(self._has_pass_fail_words, unused))
        # Beside columns that say pass or fail, those that say yes or no describe the items.
        words = [n for n in words if not self._has_yes_no_words(n)] or words
        has_flags = any(FLAG_NAME.match(" ".join(names.split_words(name))) for name in words)
        if len(words) > 1 and not has_flags and not any(map(names.is_result, unused)):
            return ResultColumns(Layout.SAMPLES, words)
        scalar_names = [name for name in self.table.columns if name not in self.table.lengths]
        if primary := names.PRIMARY_RESULT.select_best(scalar_names):
            return ResultColumns(Layout.SAMPLES, primary[:1])  # the accumulator names the bad cell
        binary = [
            n for n in unused if self.profiles[n].is_pass_fail and len(self.profiles[n].scores) > 1
        ]
        binary = [name for name in binary if name not in names.REFERENCE and name != "label"]
        verdicts = list(filter(self._is_implicit_verdict, binary))
        if len(verdicts) == 1 and not any(map(names.is_result, unused)):
            return ResultColumns(Layout.SAMPLES, verdicts)
        suggested = [name for name in unused if name in names.OUTCOME][:1] or words or binary
        check_results_are_not_answers(self.state, suggested)
        worded = [name for name in unused if "correct" in self.table.columns[name].values]
        reason = "no column is named as a result, such as “passed”, “correct” or “score”."
        raise self.state.build_error(reason, suggested or worded)


def apply_pass_value(state: TableState, name: str) -> Column:
    """Return column `name` with the pass value as a pass, and any other result as a fail.

    Blanks and errors are unchanged.
    """
    results, pass_value = state.table.columns[name], state.options.pass_value
    if not pass_value:
        return results
    parsed = ParsedResults(results)
    texts = [str(value).strip().casefold() for value in results.values]
    is_pass = np.array(texts, object) == pass_value.strip().casefold()
    is_pass |= parsed.is_number & (parsed.scores == parse_number(pass_value))
    is_graded = is_pass | parsed.is_invalid | ~np.isnan(parsed.scores)
    cells = zip(results.values, is_pass.tolist(), is_graded.tolist(), strict=True)
    return results.replace_values([passed if graded else cell for cell, passed, graded in cells])
