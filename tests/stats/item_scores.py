"""One item's score at one k."""

from calculator.stats.estimator import estimate_item_curves


def estimate_pass_at_k(n, c, k):
    return estimate_item_curves(n, c, [k])[0][0]


def estimate_pass_all_k(n, c, k):
    return estimate_item_curves(n, c, [k])[1][0]
