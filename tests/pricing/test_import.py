from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal
from importlib.metadata import version
from io import StringIO
from random import Random

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from genai_prices import Usage, calc_price

from calculator.billing.cost import price_workload
from calculator.billing.workload import Workload
from pricing import genai, importing
from pricing.models import Price, get_today
from pricing.tariff import Rates
from tests.editor import IMPORT_URL, get_current_price, get_model
from tests.pages import extract_text, get_form_values, parse_html

OUTDATED = ["openai/gpt-5.6-sol", "together/glm-5.3"]


def run_import_command(*arguments):
    call_command("import_prices", *arguments, stdout=(output := StringIO()))
    return output.getvalue()


@pytest.fixture
def outdated_prices(editor):
    editor.run_action("withdraw", *map(get_current_price, OUTDATED))


def test_the_stated_age_is_that_of_the_installed_version():
    assert version("genai-prices") == genai.VERSION


def test_the_presets_agree_with_the_package_peak_and_off_peak(site):
    assert importing.propose_updates() == []


def test_the_command_previews_then_imports_once_without_rewriting_history(site, outdated_prices):
    past, before = site.get_total(model=OUTDATED[0], on="2027-01-03"), Price.objects.count()
    preview = run_import_command("--dry-run")
    assert "as of 2026-12-28, 7 days ago" in preview
    assert "openai/gpt-5.6-sol: input $4.00 → $5.00" in preview
    assert Price.objects.count() == before
    assert "Prices added: 2." in run_import_command()
    assert "Prices added: 0." in run_import_command()
    assert site.get_total(model=OUTDATED[0]) == "319.8"
    assert site.get_total(model=OUTDATED[0], on="2027-01-03") == past
    assert get_current_price(OUTDATED[0]).min_cacheable_tokens == 1024


def test_the_admin_picks_which_prices_to_accept(editor, outdated_prices):
    assert all(slug in extract_text(editor.client.get(IMPORT_URL).text) for slug in OUTDATED)
    editor.client.post(IMPORT_URL, {"accept": OUTDATED[1]})
    assert [proposal.model.slug for proposal in importing.propose_updates()] == OUTDATED[:1]
    assert get_current_price(OUTDATED[1]).entered_by == "editor"


def test_an_admins_newer_price_is_left_alone(editor):
    editor.add_price(OUTDATED[0], starts_on="2026-12-15", standard_input="1")
    assert "newer than the package’s" in run_import_command()
    assert get_current_price(OUTDATED[0]).standard_input == 1


def test_a_model_is_added_by_its_exact_id(site, editor):
    assert "openai/gpt-4o-mini" in editor.client.get(IMPORT_URL, {"q": "openai 4o"}).text
    editor.client.post(IMPORT_URL, {"accept": "openai/gpt-4o"})
    assert site.get_total(model="openai/gpt-4o") == "110.7"
    assert "Prices added: 0." in run_import_command("openai/gpt-4o")
    with pytest.raises(CommandError, match="gpt-4o-latest-ish"):
        run_import_command("openai/gpt-4o-latest-ish")


def get_checked_slugs(html):
    return [checkbox["value"] for checkbox in parse_html(html).select("[name=accept][checked]")]


def test_one_button_imports_the_ticks_of_both_tables_and_a_search_keeps_them(
    editor, outdated_prices
):
    assert get_checked_slugs(editor.client.get(IMPORT_URL).text) == OUTDATED
    slugs = [OUTDATED[1], "openai/gpt-4o"]
    page = editor.open_form(IMPORT_URL)(accept=slugs, q="grok 3", search="Search").text
    assert get_checked_slugs(page) == slugs
    assert "x-ai/grok-3-mini" in page
    assert len(parse_html(page).select("#content form")) == 1
    page = editor.client.post(IMPORT_URL, get_form_values(page) | {"accept": slugs}, follow=True)
    assert extract_text(page.text, ".messagelist .success") == "Prices imported: 2."
    assert get_current_price(OUTDATED[0]).entered_by != "editor"


@pytest.mark.parametrize("slugs", [[], ["openai/gpt-6.1-sol"]])
def test_importing_nothing_is_not_a_success(editor, slugs):
    page = editor.client.post(IMPORT_URL, {"accept": slugs}, follow=True).text
    assert extract_text(page, ".messagelist .warning").startswith("Nothing changed")


def test_a_model_with_no_current_price_keeps_its_cache_minimum(editor):
    slug = "anthropic/claude-haiku-4-5"
    editor.run_action("withdraw", get_current_price(slug))
    run_import_command(slug)
    assert get_current_price(slug).min_cacheable_tokens == 4096


@pytest.mark.parametrize(
    ("slug", "expected"), [("anthropic/claude-sonnet-4-5", 4096), ("cerebras/llama-3.3-70b", 1024)]
)
def test_a_new_model_gets_its_providers_largest_cache_minimum(site, slug, expected):
    assert f"shortest cached prompt {expected:,}" in run_import_command(slug)
    assert get_current_price(slug).min_cacheable_tokens == expected


def test_renaming_a_provider_keeps_its_imports(editor, outdated_prices):
    for slug in ("together/kimi-k3", OUTDATED[1]):
        editor.open_model(slug)(provider="Together AI")
    assert "Prices added: 2." in run_import_command()
    slugs = importing.search_unlisted_slugs("together")
    new_slug = next(slug for slug in slugs if slug.startswith("together/"))
    assert importing.propose_additions([new_slug])[0].model.provider == "Together AI"


def test_a_deprecated_model_is_marked_and_comes_last(editor):
    page = editor.client.get(IMPORT_URL, {"q": "cerebras/"}).text
    is_deprecated = [
        "Deprecated" in row.get_text() for row in parse_html(page).select("tr:has(input)")
    ]
    assert is_deprecated == sorted(is_deprecated)
    assert set(is_deprecated) == {False, True}
    assert "Warning: Deprecated" in run_import_command("--dry-run", "cerebras/llama-3.3-70b")


def test_a_gemini_storage_surcharge_is_added_to_the_input_rate(site):
    slug = "openrouter/google/gemini-2.5-flash"
    entry = next(entry for entry in genai.load_entries() if entry.key == slug)
    listed = entry.model.get_prices(datetime(2027, 1, 4, tzinfo=UTC))
    run_import_command(slug)
    assert listed.cache_write_mtok < listed.input_mtok
    expected = round(listed.input_mtok + listed.cache_write_mtok, 8)
    assert get_current_price(slug).standard_cache_write == expected


def test_no_two_entries_of_a_provider_get_the_same_name():
    names = [(entry.provider.id, entry.name) for entry in genai.load_entries()]
    assert len(names) == len(set(names))


@pytest.mark.parametrize(
    "slug", ["openai/gpt-5.6-sol", "google/gemini-3.8-flash", "groq/gpt-oss-120b"]
)
def test_batch_rates_from_october_agree_with_the_package(site, slug):
    model, day = get_model(slug), date(2026, 10, 14)
    key = f"{model.provider}/{model.genai_prices_id}"
    entry = next(entry for entry in genai.load_entries() if entry.key == key)
    expected = entry.get_tariff_values(day, off_peak=False)
    price = model.prices.get(starts_on=day)
    assert {name: getattr(price, name) for name in expected} == expected
    assert model.prices.last().tariff == replace(price.tariff, batch=None, long_batch=None)


def test_staff_without_the_permission_cannot_import(site):
    site.client.force_login(User.objects.create_user("viewer", is_staff=True))
    assert site.client.post(IMPORT_URL, {"accept": "openai/gpt-4o"}).status_code == 403


def test_a_thousand_random_requests_cost_what_genai_prices_says(site):
    random = Random(7)
    prices = list(Price.objects.filter_effective(get_today()).select_related("model"))
    for _ in range(1000):
        price = random.choice(prices)
        model, threshold = price.model, price.long_above or 200_000
        prompt = random.choice([random.randint(1, 600_000), threshold, threshold + 1, 5000])
        output, reasoning, n = (
            random.randint(0, 9000),
            random.randint(0, 9000),
            random.randint(1, 3),
        )
        batch = random.random() < 0.5
        cache = random.random() < 0.5 and prompt >= (price.min_cacheable_tokens or 0)
        tokens = map(Decimal, (prompt, output, reasoning))
        workload = Workload(*tokens, batch=batch, cache=cache, cache_hit=Decimal(1))
        first_token_kind = "cache_write_tokens" if cache else None
        expected_total = sum(
            calc_price(
                Usage(
                    input_tokens=prompt,
                    output_tokens=output + reasoning,
                    **({kind: prompt} if kind else {}),
                ),
                model.genai_prices_id,
                provider_id=model.provider,
                genai_request_timestamp=datetime(
                    2027, 1, 4, 12 if model.off_peak else 2, tzinfo=UTC
                ),
                price_context={"processing": "batch"} if batch else None,
            ).total_price
            for kind in [first_token_kind] + [first_token_kind and "cache_read_tokens"] * (n - 1)
        )
        priced = price_workload(workload, price.tariff, Rates())
        assert priced.compute_bill(1, n).total == expected_total, (model, workload)
