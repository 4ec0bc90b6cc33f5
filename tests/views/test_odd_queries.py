"""No query string gives a 500, a nan or a script."""

import re
from random import Random

import pytest
from django.http import QueryDict

from calculator.forms.budget import BudgetForm
from calculator.forms.calculator import CalculatorForm
from calculator.forms.compare import CompareForm
from calculator.forms.cost import PricedForm, build_cost_fields
from calculator.forms.plan import PlanForm
from calculator.forms.prices import PricesForm
from calculator.forms.run import RunForm

ODD = [
    *("nan", "inf", "1e999999", "-1", "9" * 3000, "\0", "1\0", "<script>", "²", "\N{SNOWMAN}"),
    *("0001-01-01", "9999-12-31", "2027-13-45", "none-", "a.b", "1e-20", "1e-99"),
]
ENDS = ["", "0", "1", "2", "15", "100", "250", "500", "0.999999", "0.000001", "100000", "10000000"]
COST_NAMES = {*build_cost_fields(), "items", "n"}
FORMS = {
    "/": CalculatorForm,
    "/models/": CalculatorForm,
    "/budget/?r1_benchmark=tau2-airline": BudgetForm,
    "/plan/": PlanForm,
    "/prices/?q=grok": PricesForm,
    "/runs/{0}/": RunForm,
    "/compare/?a={0}&b={1}": CompareForm,
}


def list_field_names(address):
    form_class = FORMS[address]
    if issubclass(form_class, PricedForm):  # its subforms add fields for the query
        return form_class(QueryDict(address.partition("?")[2])).fields
    return form_class.base_fields


@pytest.fixture(params=FORMS)
def page(request, site):
    runs = [site.create_run([item * step % 5 for item in range(20)], n=4) for step in (1, 2)]
    return request.param.format(*runs), [*list_field_names(request.param), "page"]


def check(site, address, params):
    assert site.get(address, format="json", **params).status_code in (200, 400), params
    html = site.get_html(address, **params)
    assert "<script>" not in html
    if not {"nan", "inf"} & set(params.values()):
        assert not re.search(r"\b(nan|inf|None)\b(?!:|</option)", html), params


def test_each_field_survives_each_odd_value(site, page):
    address, names = page
    random = Random(6)
    for name in names:
        # The calculator tests each cost input in full. Prefixes and other pages reuse its field.
        field_name = re.sub(r"^(r\d_)?(judge_|b_)?", "", name)
        is_reused = field_name in COST_NAMES and (address != "/" or field_name != name)
        for value in random.sample(ODD, 2) if is_reused else ODD:
            check(site, address, {name: value})


def test_extreme_values_survive_in_combination(site, page):
    address, names = page
    random = Random(5)
    for _ in range(100):
        chosen = random.sample(names, min(len(names), random.randint(1, 5)))
        check(site, address, {name: random.choice(ENDS) for name in chosen})


def test_the_last_of_a_repeated_parameter_counts_and_unknown_ones_are_ignored(site):
    assert site.get_json("/?items=5&items=7&colour=red") == site.get_json("/?items=7")
