"""A price editor, through Django's test client."""

from django.contrib.auth.models import Group, User
from django.test import Client

from pricing.models import Price, PricedModel, get_today
from tests.pages import get_form_values, parse_html

MODELS_URL = "/admin/pricing/pricedmodel/"
PRICES_URL = "/admin/pricing/price/"
IMPORT_URL = f"{MODELS_URL}import/"


class Editor:
    """A member of the ready-made group, who works through the admin's own pages.

    Each method answers a confirmation with its first "Yes", unless `confirm` is False.
    """

    def __init__(self, name):
        user = User.objects.create_user(name, is_staff=True)
        user.groups.add(Group.objects.get(name="Price editors"))
        self.client = Client()
        self.client.force_login(user)

    def open_form(self, url):
        """A function that submits the page's form, however much later."""
        values = get_form_values(self.client.get(url).text)
        return lambda confirm=True, **changes: self._post(url, values | changes, confirm)

    def add_price(self, slug, **fields):
        return self.open_form(f"{PRICES_URL}add/?model={get_model(slug).pk}")(**fields)

    def open_price(self, price):
        return self.open_form(f"{PRICES_URL}{price.pk}/change/")

    def open_model(self, slug):
        return self.open_form(f"{MODELS_URL}{get_model(slug).pk}/change/")

    def run_action(self, action, *rows, confirm=True):
        values = {"action": action, "_selected_action": [row.pk for row in rows]}
        return self._post(f"/admin/pricing/{rows[0]._meta.model_name}/", values, confirm)

    def confirm(self, response, label="Yes"):
        return self.client.post(*get_confirmation(response.text, label), follow=True)

    def _post(self, url, values, confirm):
        response = self.client.post(url, values, follow=True)
        return self.confirm(response) if confirm and needs_confirmation(response) else response


def needs_confirmation(response):
    return 'name="confirmed"' in response.text


def get_confirmation(html, label="Yes"):
    """The URL and form data that the first button starting with `label` submits."""
    buttons = parse_html(html).select("button[name=confirmed]")
    button = next(button for button in buttons if button.get_text().startswith(label))
    values = get_form_values(html) | {"confirmed": button["value"]}
    return button.find_parent("form")["action"], values


def get_model(slug):
    return PricedModel.objects.get(slug=slug)


def get_current_price(slug):
    return Price.objects.filter_effective(get_today()).get(model__slug=slug)
