import pytest
from django.contrib.auth.models import Permission, User
from django.test import Client

from pricing.models import HistoryEntry, Price
from tests.editor import (
    MODELS_URL,
    PRICES_URL,
    Editor,
    get_confirmation,
    get_current_price,
    get_model,
    needs_confirmation,
)
from tests.pages import extract_text, get_form_values, parse_html

SOL, GROK = "openai/gpt-6.1-sol", "x-ai/grok-4.7"


def test_the_list_shows_current_rates_and_their_age(editor):
    page = editor.client.get(MODELS_URL, {"q": "6.1", "provider": "openai"}).text
    assert "$2.00 / $10.00from 2026-10-037 days ago" in extract_text(page, "#result_list")
    assert "Grok" not in extract_text(page, "#result_list")


def test_a_new_price_starts_from_the_current_one_and_can_be_scheduled(site, editor, set_today):
    values = get_form_values(
        editor.client.get(f"/admin/pricing/price/add/?model={get_model(SOL).pk}").text
    )
    assert (values["standard_input"], values["long_above"]) == ("2", "272000")
    page = editor.add_price(SOL, starts_on="2027-01-11", standard_output="$7,5", confirm=False)
    assert "these did not: batch, long, long batch" in extract_text(page.text)
    editor.confirm(page)
    assert site.get_total() == "108.24"
    set_today("2027-01-11")
    assert site.get_total() == "83.64"


def test_a_correction_keeps_the_old_row_and_who_changed_what(site, editor):
    old = get_current_price(SOL)
    editor.open_price(old)(standard_input="3")
    old.refresh_from_db()
    assert (old.standard_input, old.withdrawn_by) == (2, "editor")
    assert (get_current_price(SOL).starts_on, site.get_total()) == (old.starts_on, "113.16")
    history = extract_text(editor.client.get(f"{MODELS_URL}{old.model_id}/history/").text)
    assert "editor Price from 2026-10-03: Corrected: input $2.00 → $3.00." in history


def test_withdrawing_a_price_brings_back_the_one_before(site, editor):
    editor.add_price(SOL, standard_input="3")
    editor.run_action("withdraw", get_current_price(SOL))
    assert site.get_total() == "108.24"
    editor.run_action("withdraw", get_current_price(SOL))
    assert site.get_total() is None


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"standard_input": "-1"}, "Enter 0 or more"),
        ({"standard_output": ""}, "Enter a number"),
        ({"standard_input": "1,250"}, "could mean two things"),
        ({"standard_input": "0.000000001"}, "8 decimal places"),
        ({"batch_input": "1"}, "needs both its input and its output rate"),
        ({"batch_cache_read": "1"}, "needs both its input and its output rate"),
        ({"batch_input": "one", "batch_output": "1"}, "Enter a number in digits"),
        ({"long_above": ""}, "Give the prompt length"),
        ({"long_batch_input": "1", "long_batch_output": "1"}, "need the usual batch rates"),
        ({"starts_on": "01/02/2027"}, "year first"),
        ({"starts_on": "0027-02-01"}, "Check the year"),
    ],
)
def test_a_wrong_price_is_refused(editor, fields, message):
    before = Price.objects.count()
    assert message in extract_text(editor.add_price(GROK, **fields).text)
    assert Price.objects.count() == before


def test_the_second_of_two_corrections_is_told_and_keeps_its_typing(site, editor):
    submit_late = Editor("late").open_price(get_current_price(SOL))
    editor.open_price(get_current_price(SOL))(standard_input="3")
    page = submit_late(standard_output="11").text
    assert "editor corrected or withdrew this price" in extract_text(page)
    assert get_form_values(page)["standard_output"] == "11"
    assert site.get_total() == "113.16"


def test_a_second_price_for_one_day_says_what_it_replaced(editor):
    editor.add_price(SOL, standard_input="3")
    late_editor = Editor("late")
    page = late_editor.add_price(SOL, standard_input="4", confirm=False)
    assert "replaces the price that editor entered" in extract_text(page.text)
    late_editor.confirm(page)
    assert [price.standard_input for price in get_model(SOL).prices.all()] == [4, 3, 2]


def test_two_edits_of_one_model_both_stay(editor):
    first, second = editor.open_model(SOL), Editor("other").open_model(SOL)
    first(name="Renamed", hidden="on")
    second(pricing_page="https://example.com/")
    saved = get_model(SOL)
    assert (saved.name, saved.hidden, saved.pricing_page) == (
        "Renamed",
        True,
        "https://example.com/",
    )


def test_a_new_model_goes_on_to_its_first_price(site, editor):
    page = editor.open_form(f"{MODELS_URL}add/")(slug="ours/local", name="Local", provider="ours")
    editor.open_form(page.redirect_chain[-1][0])(standard_input="0", standard_output="1")
    assert site.get_total(model="ours/local") == "9.84"


def test_an_admin_chooses_the_model_that_the_page_opens_on(site, editor, set_today):
    set_today("2999-01-01")
    Editor("later").run_action("make_default", get_model(GROK))
    assert f"model={GROK}" in site.get_json("/")["link"]


def test_nobody_can_delete_a_price_or_a_model(db, admin_client):
    price = Price.objects.first()
    for path in (f"price/{price.pk}", f"pricedmodel/{price.model_id}"):
        response = admin_client.post(f"/admin/pricing/{path}/delete/", {"post": "yes"})
        assert response.status_code == 403


@pytest.mark.parametrize(
    "page", ["auth/user", "auth/group", "calculator/run", "calculator/storage"]
)
def test_price_editors_can_edit_nothing_else(editor, page):
    assert editor.client.get(f"/admin/{page}/", follow=True).status_code == 403


def get_messages(response, level=""):
    return extract_text(response.text, f".messagelist{f' .{level}' if level else ''}")


def get_history(client, row):
    html = client.get(f"/admin/pricing/{row._meta.model_name}/{row.pk}/history/").text
    return [
        " ".join(cell.get_text() for cell in entry.select("td")[1:])
        for entry in parse_html(html).select("#history tbody tr")
    ]


def test_a_models_page_is_a_timeline_of_past_current_and_scheduled(editor):
    editor.add_price(SOL, standard_input="3")
    html = editor.add_price(SOL, starts_on="2027-02-01", standard_input="4").text
    rows = parse_html(html).select("#timeline tbody tr")
    assert [[cell.get_text() for cell in row.select("td")[:4]] for row in rows] == [
        ["Scheduled", "2027-02-01 onwards", "$4.00 / $10.00", "input $3.00 → $4.00"],
        ["Current", "2027-01-04 to 2027-01-31", "$3.00 / $10.00", "input $2.00 → $3.00"],
        ["Past", "2026-10-03 to 2027-01-03", "$2.00 / $10.00", "first price"],
    ]
    page = parse_html(editor.client.get(PRICES_URL, {"q": "sol gpt 6.1"}).text)
    statuses = [cell.get_text() for cell in page.select(".field-format_status")]
    assert statuses == ["Scheduled", "Current", "Past"]


def test_namesakes_show_their_provider(editor):
    slug = "github-copilot/claude-opus-5.5"
    editor.client.post(f"{MODELS_URL}import/", {"accept": slug})
    price = get_current_price(slug)
    for url in (
        PRICES_URL,
        f"{PRICES_URL}{price.pk}/change/",
        f"{MODELS_URL}{price.model_id}/change/",
    ):
        assert "Claude Opus 5.5 (github-copilot)" in editor.client.get(url).text


@pytest.mark.parametrize(
    ("typed", "expected"), [("OpenAI", "openai"), ("xAI", "x-ai"), ("Ours", "Ours")]
)
def test_a_provider_takes_the_spelling_already_on_the_list(editor, typed, expected):
    editor.open_form(f"{MODELS_URL}add/")(slug="new", name="New", provider=typed)
    assert get_model("new").provider == expected


def test_retiring_the_opening_model_names_the_next_which_has_a_price(site, editor):
    editor.open_form(f"{MODELS_URL}add/")(slug="a/unpriced", name="A", provider="a")
    expected = "The calculator now opens on Claude Fable 5.1 (anthropic)."
    assert expected in get_messages(editor.run_action("hide", get_model(SOL)))
    assert "model=anthropic/claude-fable-5-1" in site.get_json("/")["link"]
    assert "now opens on GPT-6.1 Sol" in get_messages(editor.run_action("show", get_model(SOL)))
    assert expected in get_messages(editor.open_model(SOL)(hidden="on"))


def test_a_model_with_no_price_cannot_be_the_opening_model(site, editor):
    editor.run_action("withdraw", get_current_price(GROK))
    page = editor.run_action("make_default", get_model(GROK))
    assert "has no price today" in get_messages(page, "error")
    assert f"model={SOL}" in site.get_json("/")["link"]


def test_the_history_is_readable_and_outlives_an_account(editor):
    colleague = Editor("colleague")
    colleague.open_price(get_current_price(SOL))(standard_input="3")
    colleague.open_model(SOL)(off_peak="on", name="Sol")
    User.objects.get(username="colleague").delete()
    price_entries = [
        "colleague Price from 2026-10-03: Corrected: input $2.00 → $3.00.",
        "initial list Price from 2026-10-03: Added.",
    ]
    model_entry = "colleague Changed: name “GPT-6.1 Sol” → “Sol”, off-peak rates no → yes."
    assert sorted(get_history(editor.client, get_current_price(SOL))) == price_entries
    assert sorted(get_history(editor.client, get_model(SOL))) == [model_entry, *price_entries]


def test_saving_a_model_says_what_changed_or_that_nothing_did(editor):
    assert "already saved" in get_messages(editor.open_model(SOL)(), "info")
    assert "retired no → yes" in get_messages(editor.open_model(GROK)(hidden="on"), "success")


def test_saving_an_untouched_price_marks_it_checked(editor):
    price = get_current_price(SOL)
    assert "marked as checked today" in get_messages(editor.open_price(price)())
    assert (get_current_price(SOL), str(get_current_price(SOL).checked_on)) == (price, "2027-01-04")


@pytest.mark.parametrize(
    ("url", "changes"),
    [
        ("price/add/?model={price.model_id}", {"standard_input": "3"}),
        ("price/{price.pk}/change/", {"standard_input": "3"}),
        ("price/{price.pk}/change/", {"standard_input": "3", "starts_on": "2027-02-01"}),
        ("price/{price.pk}/change/", {"starts_on": "2026-09-01"}),
        ("price/withdraw/?price={price.pk}", {}),
        ("pricedmodel/{price.model_id}/change/", {"name": "Renamed"}),
        ("pricedmodel/add/", {"slug": "new", "name": "New", "provider": "ours"}),
    ],
)
def test_a_double_click_acts_once_and_reports_no_error(editor, url, changes):
    url = "/admin/pricing/" + url.format(price=get_current_price(SOL))
    values = get_form_values(editor.client.get(url).text) | changes
    entry_count = HistoryEntry.objects.count()
    if needs_confirmation(response := editor.client.post(url, values)):
        url, values = get_confirmation(response.text)
        editor.client.post(url, values)
    counts = Price.objects.count(), HistoryEntry.objects.count()
    assert counts[1] > entry_count
    assert editor.client.post(url, values).status_code == 302
    assert (Price.objects.count(), HistoryEntry.objects.count()) == counts


@pytest.mark.parametrize("action", ["withdraw", "still_correct", "restore", "show"])
def test_an_action_that_changes_nothing_is_not_a_success(editor, action):
    price = get_current_price(SOL)
    editor.run_action("withdraw", price)
    row = {"restore": get_current_price(GROK), "show": get_model(SOL)}.get(action, price)
    assert get_messages(editor.run_action(action, row), "warning").startswith("Nothing changed")


@pytest.mark.parametrize(
    ("url", "name", "value"),
    [
        ("price/{price.pk}/change/", "standard_input", "3"),
        ("price/add/?model={price.model_id}", "standard_input", "3"),
        ("pricedmodel/{price.model_id}/change/", "name", "Renamed & more"),
    ],
)
def test_an_expired_session_says_so_and_keeps_the_input(editor, url, name, value):
    user = User.objects.get(username="editor")
    user.set_password("a test password")
    submit = editor.open_form("/admin/pricing/" + url.format(price=get_current_price(SOL)))
    user.save()  # a new password invalidates the session
    login_page = submit(**{name: value})
    assert "nothing was saved" in get_messages(login_page)
    credentials = {"username": "editor", "password": "a test password"}
    login_values = get_form_values(login_page.text) | credentials
    form_page = editor.client.post(login_page.redirect_chain[-1][0], login_values, follow=True)
    assert "Not saved yet" in form_page.text
    assert get_form_values(form_page.text)[name] == value
    assert not HistoryEntry.objects.filter(username="editor").exists()
    editor.open_form(form_page.redirect_chain[-1][0])()
    assert value in HistoryEntry.objects.get(username="editor").message


@pytest.mark.parametrize(
    "codenames",
    [
        ["view_pricedmodel", "view_price"],
        ["view_pricedmodel", "add_pricedmodel", "change_pricedmodel"],
        ["view_price", "change_price"],
    ],
)
def test_no_page_links_to_one_that_the_user_may_not_open(editor, codenames):
    editor.open_price(get_current_price(GROK))(standard_input="3")
    user, client = User.objects.create_user("limited", is_staff=True), Client()
    user.user_permissions.set(Permission.objects.filter(codename__in=codenames))
    client.force_login(user)
    pending_urls, visited_urls = {f"{MODELS_URL}?q=grok+4.7"}, {MODELS_URL, PRICES_URL}
    while pending_urls:
        visited_urls.add(url := pending_urls.pop())
        response = client.get(url, follow=True)
        assert response.status_code == 200, url
        links = parse_html(response.text).select("#content a[href^='/admin/pricing/']")
        pending_urls |= {link["href"] for link in links} - visited_urls
    assert len(visited_urls) > 4


def test_a_viewer_cannot_write(site):
    user = User.objects.create_user("viewer", is_staff=True)
    user.user_permissions.set(Permission.objects.filter(codename__startswith="view_price"))
    site.client.force_login(user)
    pk = get_current_price(SOL).pk
    for path in ("add/?model=1", f"{pk}/change/", f"withdraw/?price={pk}", f"restore/?price={pk}"):
        assert site.client.post(PRICES_URL + path).status_code == 403
