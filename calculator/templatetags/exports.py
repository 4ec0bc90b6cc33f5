"""Charts and tables, with the controls that take them into a report.

A `name` is the context variable that holds the chart or table, and becomes its element's id.
"""

from html import escape

from django import template
from django.utils.safestring import SafeString

from calculator.presentation.charts.svg import Chart
from calculator.presentation.tables import Table
from calculator.templatetags.components import render_rows

register = template.Library()


@register.simple_tag(name="chart", takes_context=True)
def render_chart(context: template.Context, name: str) -> SafeString:
    chart: Chart = context[name]
    link = escape(f"{context['form'].link}&format=svg&chart={name}")
    html = f'<div class="drawing">{chart.svg}</div><div class="exports">'
    if chart.rows:
        table = _format_table(chart, f"{name}-table", "The chart’s numbers")
        html += f'<details id="{name}"><summary>Show the numbers</summary>{table}</details>'
    return SafeString(f'{html}<a href="{link}" download>Download SVG</a></div>')


@register.simple_tag(name="table", takes_context=True)
def render_table(context: template.Context, name: str, label: str) -> SafeString:
    return SafeString(_format_table(context[name], name, label))


@register.simple_tag(name="copy_table")
def render_copy_button(table_id: str) -> SafeString:
    return SafeString(
        f'<button type="button" class="needs-script export" data-copy="{escape(table_id)}">'
        "Copy as Markdown</button>"
    )


def _format_table(table: Table | Chart, table_id: str, label: str) -> str:
    head = "".join(f"<th>{escape(name)}</th>" for name in table.head)
    return (
        f'<div class="scroll" tabindex="0" role="group" aria-label="{escape(label)}">'
        f'<table id="{table_id}"><thead><tr>{head}</tr></thead>'
        f"<tbody>{render_rows(table.rows)}</tbody></table></div>{render_copy_button(table_id)}"
    )
