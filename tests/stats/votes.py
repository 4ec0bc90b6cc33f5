"""Vote patterns for the majority vote's tests and benchmarks."""

import numpy as np

from calculator.series import NO_ANSWER
from calculator.stats.majority import VoteCounts


def make_votes(*items):
    """Each item is (sizes of the correct answers, sizes of the wrong ones, abstention count)."""
    rows = []
    for index, (correct, wrong, abstention_count) in enumerate(items):
        sizes = [*correct, *wrong]
        rows += [(index, code, code < len(correct), size) for code, size in enumerate(sizes)]
        rows += [(index, NO_ANSWER, False, abstention_count)] * (abstention_count > 0)
    item_index, code, is_correct, repeat_count = np.array(rows, np.int32).T
    return VoteCounts.from_samples(item_index, code, is_correct > 0, repeat_count, len(items))


def sample_columns(item_count, n, pass_rate=0.4, seed=0):
    """Arguments for `VoteCounts.from_samples`: one correct answer, and Zipf-distributed errors."""
    rng = np.random.default_rng(seed)
    pass_rates = rng.beta(pass_rate, 1 - pass_rate, (item_count, 1))
    codes = rng.zipf(rng.uniform(1.1, 2.2, (item_count, 1)), (item_count, n)) % 1000 + 1
    codes[rng.random(codes.shape) < pass_rates] = 0
    codes[rng.random(codes.shape) < 0.03] = NO_ANSWER
    codes = codes.ravel().astype(np.int32)
    item_index = np.repeat(np.arange(item_count, dtype=np.int32), n)
    return item_index, codes, codes == 0, np.ones_like(codes), item_count
