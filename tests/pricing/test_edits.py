"""No save changes what a date pays unseen, and a withdrawal can be undone."""

from datetime import date

import pytest

from pricing.models import Price
from tests.editor import PRICES_URL, Editor, get_current_price, get_model, needs_confirmation
from tests.pages import extract_text, find_href, get_form_values, parse_html

SOL, FLASH, KIMI = "openai/gpt-6.1-sol", "google/gemini-3.8-flash", "together/kimi-k3"


def get_input_rates(slug):
    prices = get_model(slug).prices.filter_active()
    return {str(price.starts_on): float(price.standard_input) for price in prices}


def get_preview(response):
    rows = parse_html(response.text).select_one(".edit").select("tbody tr")
    return [" ".join(row.get_text().split()) for row in rows]


def schedule_price(editor, starts_on="2027-02-01", **fields):
    editor.add_price(KIMI, starts_on=starts_on, **fields)
    return get_model(KIMI).prices.filter_active().get(starts_on=starts_on)


@pytest.mark.parametrize("slug", [FLASH, SOL])
def test_a_later_date_on_the_current_price_leaves_it_in_force(site, editor, slug):
    current, total = get_current_price(slug), site.get_total(model=slug)
    editor.open_price(current)(starts_on="2027-02-01", standard_input="3")
    assert (get_current_price(slug), site.get_total(model=slug)) == (current, total)
    scheduled = get_model(slug).prices.first()
    assert (scheduled.starts_on, scheduled.standard_input) == (date(2027, 2, 1), 3)
    assert scheduled.source == ""


def test_a_harmless_save_does_not_ask_and_says_which_dates_change(editor):
    schedule_price(editor, standard_input="4")
    page = editor.add_price(KIMI, starts_on="2027-01-20", standard_input="3.5", confirm=False)
    assert extract_text(page.text, ".messagelist") == (
        "Saved. Kimi K3 (together), 2027-01-20 to 2027-01-31: input $3.00 → $3.50."
    )


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"standard_input": "4"}, "2026-10-03 onwards input $3.00 → $4.00"),
        (
            {"standard_input": "4", "starts_on": "2026-12-01"},
            "2026-12-01 onwards input $3.00 → $4.00",
        ),
        ({"starts_on": "2026-10-02"}, "2026-10-02 only no price → input $3.00 output $15.00"),
    ],
)
def test_a_save_that_changes_past_dates_shows_them_and_asks(editor, fields, expected):
    page = editor.open_price(get_current_price(KIMI))(confirm=False, **fields)
    (preview,) = get_preview(page)
    assert preview.startswith(expected)
    assert get_input_rates(KIMI) == {"2026-10-03": 3}
    editor.confirm(page)
    assert get_input_rates(KIMI) != {"2026-10-03": 3}


def test_postponing_a_scheduled_price_asks_and_can_be_undone(editor):
    scheduled = schedule_price(editor, standard_input="4")
    page = editor.open_price(scheduled)(starts_on="2027-03-01", confirm=False)
    assert get_preview(page) == ["2027-02-01 to 2027-02-28 input $4.00 → $3.00"]
    editor.confirm(page)
    assert get_input_rates(KIMI) == {"2026-10-03": 3, "2027-03-01": 4}
    editor.run_action("restore", scheduled)
    assert get_input_rates(KIMI) == {"2026-10-03": 3, "2027-02-01": 4}


def test_a_confirmation_applies_only_to_the_preview_that_was_shown(editor):
    page = editor.run_action("withdraw", schedule_price(editor, standard_input="4"), confirm=False)
    Editor("other").add_price(KIMI, standard_input="5")
    page = editor.confirm(page)
    assert "the preview has changed" in extract_text(page.text)
    assert get_preview(page) == ["2027-02-01 onwards input $4.00 → $5.00"]
    assert "2027-02-01" in get_input_rates(KIMI)


@pytest.mark.parametrize(
    ("label", "expected_rate"), [("Yes, save it, and correct", 3), ("Yes, save it, and leave", 30)]
)
def test_correcting_a_typo_offers_to_correct_its_scheduled_copies(editor, label, expected_rate):
    editor.add_price(KIMI, standard_input="30")
    copy = schedule_price(editor, standard_output="40")
    schedule_price(editor, "2027-03-01", standard_input="5")
    editor.confirm(
        editor.open_price(get_current_price(KIMI))(standard_input="3", confirm=False), label
    )
    assert get_input_rates(KIMI) == {
        "2026-10-03": 3,
        "2027-01-04": 3,
        "2027-02-01": expected_rate,
        "2027-03-01": 5,
    }
    assert (
        get_model(KIMI).prices.filter_active().get(starts_on=copy.starts_on).standard_output == 40
    )


def test_undoing_a_mistaken_correction_offers_to_undo_it_in_the_copies(editor):
    schedule_price(editor, standard_output="20")
    editor.open_price(get_current_price(KIMI))(standard_input="9")
    assert get_input_rates(KIMI) == {"2026-10-03": 9, "2027-02-01": 9}
    page = editor.run_action("withdraw", get_current_price(KIMI))
    assert get_input_rates(KIMI) == {"2026-10-03": 3, "2027-02-01": 3}
    editor.confirm(editor.client.get(find_href(page.text, "Undo")))
    assert get_input_rates(KIMI) == {"2026-10-03": 9, "2027-02-01": 9}


def test_a_new_tier_is_not_offered_to_a_later_price_with_other_rates(editor):
    schedule_price(editor, standard_input="4")
    page = editor.add_price(KIMI, batch_input="1.5", batch_output="7.5", confirm=False)
    assert not needs_confirmation(page)


def test_a_withdrawal_asks_warns_of_no_price_and_can_be_undone(site, editor):
    price = get_current_price(SOL)
    page = editor.run_action("withdraw", price, confirm=False)
    assert get_preview(page) == [
        "2026-10-03 onwards $2.00 / $10.00 → no price "
        "These dates will have no price, so their costs show as n/a."
    ]
    assert site.get_total() == "108.24"
    page = editor.confirm(page)
    assert site.get_total() is None
    price_page = editor.client.get(f"{PRICES_URL}{price.pk}/change/").text
    assert extract_text(price_page, ".notice").startswith("Withdrawn by editor")
    assert find_href(price_page, "Restore this price") == find_href(page.text, "Undo")
    editor.confirm(editor.client.get(find_href(page.text, "Undo")))
    assert get_current_price(SOL) == price


@pytest.mark.parametrize("starts_on", ["2026-10-03", "2026-09-01"])
def test_withdrawing_a_correction_restores_what_it_replaced(editor, starts_on):
    original = get_current_price(KIMI)
    editor.open_price(original)(standard_input="9", starts_on=starts_on)
    page = editor.run_action("withdraw", get_current_price(KIMI))
    assert (get_current_price(KIMI), get_input_rates(KIMI)) == (original, {"2026-10-03": 3})
    editor.confirm(editor.client.get(find_href(page.text, "Undo")))
    assert get_input_rates(KIMI) == {starts_on: 9}


def test_a_corrected_schedule_can_be_cancelled_outright(editor):
    editor.open_price(schedule_price(editor, standard_input="4"))(standard_input="5")
    page = editor.run_action("withdraw", get_model(KIMI).prices.first(), confirm=False)
    editor.confirm(page, "Yes, withdraw without")
    assert get_input_rates(KIMI) == {"2026-10-03": 3}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (
            {"standard_input": "0", "standard_output": "0"},
            "“Output” ($0.00) makes these tokens free",
        ),
        ({"standard_input": "0.000003"}, "If it is per token, enter $3.00."),
        ({"standard_output": "15000"}, "very high"),
        ({"standard_output": "150"}, "changes 10-fold, from $15.00 to $150.00"),
        ({"standard_cache_read": "150"}, "“Cache read” ($150.00) is above “Input” ($3.00)"),
        ({"standard_cache_write": "37.5"}, "“Cache write” ($37.50) is far above"),
        ({"standard_input": "12", "standard_output": "4"}, "“Input” ($12.00) is above “Output”"),
        ({"batch_input": "6", "batch_output": "7"}, "“Batch input” ($6.00) is above “Input”"),
        ({"context_window": "128"}, "in tokens, not thousands"),
        ({"starts_on": "2072-01-04"}, "Check the year"),
    ],
)
def test_an_implausible_value_is_questioned_and_saved_only_if_confirmed(editor, fields, expected):
    page = editor.add_price(KIMI, confirm=False, **fields)
    assert expected in extract_text(page.text, ".notice")
    assert get_form_values(page.text).items() >= fields.items()
    assert get_model(KIMI).prices.count() == 1
    editor.confirm(page)
    assert get_model(KIMI).prices.count() == 2


def test_a_confirmed_oddity_is_not_questioned_again(editor):
    editor.add_price(KIMI, standard_input="0", standard_cache_read="")
    page = editor.add_price(KIMI, starts_on="2027-02-01", standard_output="14", confirm=False)
    assert not needs_confirmation(page)


def test_correcting_a_stored_two_digit_year_moves_the_price(editor):
    price = Price(
        model=get_model(KIMI), starts_on=date(27, 2, 1), standard_input=4, standard_output=9
    )
    price.save()
    editor.open_price(price)(starts_on="2027-02-01")
    assert get_input_rates(KIMI) == {"2026-10-03": 3, "2027-02-01": 4}


def test_too_many_prices_to_preview_are_refused(editor, monkeypatch):
    monkeypatch.setattr("pricing.admin.prices.MAX_SELECTED_PRICES", 2)
    page = editor.run_action("withdraw", *Price.objects.all()[:3])
    assert "Select at most 2 prices" in page.text
    assert not Price.objects.exclude(withdrawn_at=None).exists()
