from datetime import date

from pricing.lookup import get_price_list


def test_the_next_price_is_the_first_that_starts_after_the_day(db, django_assert_num_queries):
    prices = get_price_list()
    model = prices.models["openai/gpt-5.6-sol"]
    assert prices.get_next_price(model, date(2026, 1, 1)).starts_on == date(2026, 8, 21)
    with django_assert_num_queries(0):
        assert prices.get_next_price(model, date(2026, 11, 30)).starts_on == date(2026, 12, 1)
        assert prices.get_next_price(model, date(2026, 12, 1)) is None
