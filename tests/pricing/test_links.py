"""A link keeps its figures, whatever an admin does later."""

import re
from datetime import date, timedelta

import pytest
from django.db import transaction
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from pricing.lookup import get_price_list
from pricing.models import Price
from tests.editor import IMPORT_URL, Editor, get_current_price, get_model, needs_confirmation
from tests.pages import extract_text, find_href, parse_html

SOL, HAIKU = "openai/gpt-6.1-sol", "anthropic/claude-haiku-5-5"


def test_an_old_link_shows_both_totals_and_offers_to_reprice(site, editor):
    link, plan = site.get_json("/")["link"], site.get_json("/plan/")["link"]
    editor.open_price(get_current_price(SOL))(standard_output="20")
    html = site.get_html(link)
    assert extract_text(html, "#cost-figure") == "$108.24"
    assert "$108.24 for this run. Today’s list gives $206.64" in extract_text(html)
    assert site.get_total(find_href(html, "Reprice")) == site.get_total("/") == "206.64"
    assert "$3.11 for two runs of 157 items × 3. Today’s list gives $5.93" in site.get_text(plan)


def test_a_change_that_leaves_the_total_alone_is_not_announced(site, editor):
    link = site.get_json("/")["link"]
    editor.add_price(SOL, batch_input="0.9")
    assert "Reprice" not in site.get_text(link)


def test_choosing_another_model_or_date_drops_the_pin(site):
    for on in ("2026-11-30", "2020-01-01"):
        link = site.get_json("/", model="openai/gpt-5.6-sol", on=on)["link"]
        assert site.get_total(link, on="2026-12-01") == site.get_total(link, on="") == "319.8"
        assert site.get_total(link, model=SOL, on="") == "108.24"


@pytest.mark.parametrize("on", ["", "2026-12-01", "2020-01-01"])
@pytest.mark.parametrize("corrupt_link", [lambda link: link[:-1], lambda link: link + "0"])
def test_an_unknown_pin_gets_a_message_and_never_other_prices(site, on, corrupt_link):
    link = corrupt_link(site.get_json("/", on=on)["link"])
    assert "does not know" in site.get_errors(link)["pin"]
    html = site.get_html(link)
    assert (extract_text(html, "#cost-figure"), extract_text(html, "#pass-figure")) == (
        "n/a",
        "87.7%",
    )
    assert site.get_total(find_href(html, "this server’s list")) == site.get_total("/", on=on)


def get_daily_tariffs():
    prices, tariffs = get_price_list(), {}
    for offset in range(150):
        day = date(2026, 9, 15) + timedelta(offset)
        quotes = [prices.get_quote(prices.models[slug], day) for slug in (SOL, HAIKU)]
        tariffs[str(day)] = [quote.price and quote.price.tariff for quote in quotes]
    return tariffs


def test_links_outlast_random_admin_actions(site, set_today):
    slugs, days = st.sampled_from([SOL, HAIKU]), st.integers(-3, 3).map(timedelta)
    edits = st.fixed_dictionaries(
        {},
        optional={
            "standard_input": st.integers(0, 9),
            "standard_cache_read": st.sampled_from(["", "0.3"]),
            "batch_output": st.integers(1, 9),
            "long_above": st.sampled_from([1000, 500_000]),
            "min_cacheable_tokens": st.sampled_from(["", 5000]),
        },
    )

    def get_figures(url):
        result = site.get_json(url)
        return result["link"], [result.get(name) for name in ("cost", "best", "cheapest")]

    class AdminActions(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.savepoint = transaction.savepoint_create()
            self.today, self.links = date(2027, 1, 4), {}
            self.advance_date(timedelta(0))
            self.editor = Editor("editor")
            # Start with a scheduled copy and a correction, so that every confirmation can occur.
            self.editor.add_price(SOL, starts_on="2027-01-06", batch_output="4")
            self.editor.open_price(get_current_price(SOL))(standard_input="2.5")

        def teardown(self):
            transaction.savepoint_rollback(self.savepoint)

        def get_prices(self):
            return list(Price.objects.filter(model__slug__in=[SOL, HAIKU]))

        def answer_confirmation(self, data, response):
            """Choose any "Yes". Only the dates that it previewed may change, and all must."""
            if not needs_confirmation(response):
                return
            preview = data.draw(st.sampled_from(parse_html(response.text).select(".edit")))
            ranges = [re.findall(r"[0-9-]{10}|onwards", b.get_text()) for b in preview.select("b")]
            before = get_daily_tariffs()
            self.editor.confirm(response, preview.button.get_text())
            after = get_daily_tariffs()
            changed_days = {day for day in before if before[day] != after[day]}
            assert changed_days == {
                day for day in before if any(each[0] <= day <= each[-1] for each in ranges)
            }

        @rule(data=st.data(), slug=slugs, shift=days, edit=edits)
        def add_price(self, data, slug, shift, edit):
            fields = {"starts_on": self.today + shift, "confirm": False, **edit}
            self.answer_confirmation(data, self.editor.add_price(slug, **fields))

        @rule(data=st.data(), shift=st.just(timedelta(0)) | days, edit=edits)
        def correct_price(self, data, shift, edit):
            price = data.draw(st.sampled_from(self.get_prices()))
            fields = {"starts_on": price.starts_on + shift, "confirm": False, **edit}
            self.answer_confirmation(data, self.editor.open_price(price)(**fields))

        @rule(data=st.data(), action=st.sampled_from(["withdraw", "restore", "still_correct"]))
        def act_on_prices(self, data, action):
            prices = data.draw(st.lists(st.sampled_from(self.get_prices()), min_size=1))
            self.answer_confirmation(data, self.editor.run_action(action, *prices, confirm=False))

        @precondition(lambda self: Price.objects.exclude(replaced_by=None).exists())
        @rule(data=st.data())
        def withdraw_correction(self, data):
            corrections = Price.objects.exclude(replaced_prices=None)
            price = data.draw(st.sampled_from(list(corrections)))
            self.answer_confirmation(data, self.editor.run_action("withdraw", price, confirm=False))

        @precondition(lambda self: any(price.withdrawn_at for price in self.get_prices()))
        @rule(data=st.data())
        def restore_price(self, data):
            withdrawn_prices = [price for price in self.get_prices() if price.withdrawn_at]
            price = data.draw(st.sampled_from(withdrawn_prices))
            self.answer_confirmation(data, self.editor.run_action("restore", price, confirm=False))

        @rule(
            slug=slugs, action=st.sampled_from(["hide", "show", "make_default", "delete_selected"])
        )
        def act_on_a_model(self, slug, action):
            self.editor.run_action(action, get_model(slug))

        @rule(slug=slugs)
        def rename_model(self, slug):
            self.editor.open_model(slug)(name="Renamed", slug="renamed", provider="renamed")

        @rule()
        def import_prices(self):
            self.editor.client.post(IMPORT_URL, {"accept": [SOL, HAIKU]})

        @rule(shift=days)
        def advance_date(self, shift):
            self.today += abs(shift) / 3
            set_today(self.today)

        @invariant()
        def check_link_figures(self):
            for link, expected in self.links.items():
                assert get_figures(link) == (link, expected)
            workload = "prompt_tokens=2000&cache=1"
            urls = [f"/?{workload}", f"/?{workload}&batch=1&model={HAIKU}&on=2027-01-05"]
            for url in urls if self.links else [*urls, "/plan/"]:
                link, figures = get_figures(url)
                self.links.setdefault(link, figures)

    quick_settings = settings(
        max_examples=6,
        stateful_step_count=12,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(AdminActions, settings=quick_settings)
