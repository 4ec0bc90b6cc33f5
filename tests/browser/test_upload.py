import re

import pytest
from playwright.sync_api import expect

DROP_LABEL = "Drop result files here"
UNCLEAR_TABLE = "case,grade,team\nq1,good,red\nq2,bad,red\nq1,good,blue\nq2,good,blue\n"


def build_file(name, text):
    return {"name": name, "mimeType": "text/csv", "buffer": text.encode()}


def build_counts_file(name, pass_counts):
    rows = "".join(f"q{index},8,{c}\n" for index, c in enumerate(pass_counts))
    return build_file(name, f"id,n,c\n{rows}")


def drop_file(page, name, text):
    script = """([name, text]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([text], name));
        return transfer;
    }"""
    transfer = page.evaluate_handle(script, [name, text])
    page.dispatch_event(".drop", "drop", {"dataTransfer": transfer})


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def save_run(page, name, text):
    script = """(fields) => fetch(
        "/runs/?format=json", {method: "POST", body: new URLSearchParams(fields)}
    )"""
    page.evaluate(script, {"name": name, "text": text})


def test_dropped_files_add_up_and_the_run_can_be_deleted(page):
    page.goto("/runs/")
    drop_file(page, "first.csv", "id,passed\na,yes\nb,no\n")
    drop_file(page, "mistake.csv", "not results")
    drop_file(page, "second.csv", "id,passed\nc,yes\nd,yes\n")
    page.get_by_label("Or paste").press("Space")
    click_button(page, "Remove mistake.csv")
    click_button(page, "Score")
    expect(page.get_by_role("heading", level=1)).to_have_text("first.csv and 1 more")
    page.get_by_role("link", name="Rename, list or delete").click()
    page.get_by_label("List it for the team").check()
    page.get_by_role("button", name="Save").dblclick()
    expect(page.get_by_role("status")).to_contain_text("Listed.")
    page.get_by_role("button", name="Delete this run").click()
    page.get_by_role("button", name="Yes").click()
    expect(page.get_by_text("Deleted “first.csv and 1 more”.")).to_be_visible()


@pytest.mark.parametrize("has_javascript", [True, False])
def test_a_double_click_saves_one_run(new_page, has_javascript):
    page = new_page(java_script_enabled=has_javascript)
    page.goto("/runs/")
    page.get_by_label(DROP_LABEL).set_input_files(build_counts_file("once.csv", [4] * 20_000))
    page.get_by_role("button", name="Score").dblclick(delay=10)
    expect(page.locator("#score-figure")).to_have_text("50.0%")
    page.goto("/runs/")
    expect(page.get_by_role("link", name="once.csv", exact=True)).to_have_count(1)


def test_a_slow_upload_shows_its_progress(page):
    page.goto("/runs/")
    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 300_000}
    page.context.new_cdp_session(page).send("Network.emulateNetworkConditions", slow)
    page.get_by_label(DROP_LABEL).set_input_files(build_counts_file("big.csv", [4] * 30_000))
    click_button(page, "Score")
    expect(page.get_by_role("progressbar")).to_have_attribute("value", re.compile(r"^0\.\d"))
    expect(page.locator("#score-figure")).to_have_text("50.0%", timeout=20_000)


@pytest.mark.parametrize("has_javascript", [True, False])
def test_a_refused_paste_is_kept_and_can_be_fixed(new_page, has_javascript):
    page = new_page(java_script_enabled=has_javascript)
    page.goto("/runs/")
    page.get_by_label("Or paste").fill("7, 3, 0")
    click_button(page, "Score")
    expect(page.locator(".error:not(:empty), .column-picker")).to_be_visible()
    page.fill("#n", "10")
    click_button(page, "Score")
    expect(page.locator("#score-figure")).to_have_text("33.3%")


def test_a_refused_file_is_replaced_by_the_next_one(new_page):
    page = new_page(expect_console_errors=True)
    page.goto("/runs/")
    page.get_by_label(DROP_LABEL).set_input_files(build_file("bad.csv", "id,n,c\na,100001,1\n"))
    click_button(page, "Score")
    expect(page.get_by_label(DROP_LABEL)).to_have_accessible_description(re.compile("100,000"))
    page.get_by_label(DROP_LABEL).set_input_files(build_counts_file("good.csv", [2]))
    click_button(page, "Score")
    expect(page.get_by_role("heading", level=1)).to_have_text("good.csv")


@pytest.mark.parametrize("is_b_uploaded", [True, False])
def test_b_can_be_chosen_while_a_is_uploading(page, is_b_uploaded):
    new = build_counts_file("new.csv", [8] * 20)
    page.goto("/compare/")
    if not is_b_uploaded:
        save_run(page, "new.csv", new["buffer"].decode())
        page.reload()
    held_routes = []
    page.route("**/runs/?into=a", lambda route: held_routes.append(route))
    page.get_by_label("Or upload run A").set_input_files(build_counts_file("old.csv", [2] * 20))
    expect(page.get_by_role("button", name="Compare")).to_be_disabled()
    if is_b_uploaded:
        page.get_by_label("Or upload run B").set_input_files(new)
        expect(page.get_by_role("radio", name="B new.csv")).to_be_checked()
    else:
        page.get_by_role("radio", name="B new.csv").check()
    held_routes[0].continue_()
    expect(page.locator("#results")).to_contain_text("+75.0")


def test_runs_are_searched_and_ticked_for_a_ranking(page):
    page.goto("/rank/")
    for name, c in (("Step 100", 2), ("Baseline", 1), ("Step 200", 7)):
        save_run(page, name, f"id,n,c\nq1,8,{c}\nq2,8,{c}\n")
    page.reload()
    page.get_by_role("searchbox").fill("STEP")
    expect(page.locator("#run-list tbody tr")).to_have_count(2)
    page.get_by_label("Choose all").check()
    page.get_by_role("searchbox").fill("base")
    page.get_by_role("searchbox").press("Enter")
    page.get_by_role("checkbox", name="Baseline").check()
    click_button(page, "Rank")
    expect(page.locator("#ranks tbody tr")).to_have_count(3)


def answer_column_picker(page):
    page.get_by_role("checkbox", name="grade").check()
    page.get_by_role("combobox", name="Item").select_option("case")
    page.get_by_role("combobox", name="Model each").select_option("team")
    page.get_by_role("textbox", name="Pass value").fill("good")


@pytest.mark.parametrize("has_javascript", [True, False])
def test_the_column_picker_scores_an_unclear_file(new_page, has_javascript):
    page, file = new_page(java_script_enabled=has_javascript), build_file("x.csv", UNCLEAR_TABLE)
    page.goto("/runs/")
    page.get_by_label(DROP_LABEL).set_input_files(file)
    click_button(page, "Score")
    answer_column_picker(page)
    if not has_javascript:
        page.get_by_label(DROP_LABEL).set_input_files(file)
    click_button(page, "Score")
    expect(page.locator("#score-figure")).to_have_text("50.0%")


def test_the_column_picker_leads_to_the_ranking(page):
    page.goto("/rank/")
    page.get_by_label("Or upload results").set_input_files(build_file("x.csv", UNCLEAR_TABLE))
    answer_column_picker(page)
    click_button(page, "Upload")
    expect(page.locator("#ranks tbody tr")).to_have_count(2)


def test_a_mapping_is_not_sent_with_other_text(page):
    page.goto("/runs/")
    page.get_by_label("Or paste").fill("id,passed,checked\na,1,0\n")
    page.get_by_text("Options").click()
    page.get_by_label("choose a table’s columns").check()
    click_button(page, "Score")
    page.get_by_role("checkbox", name="checked").check()
    page.get_by_label("Or paste").fill("1/4")
    click_button(page, "Score")
    expect(page.locator("#score-figure")).to_have_text("25.0%")


def test_a_question_about_the_scale_focuses_its_field(page):
    page.goto("/runs/")
    page.get_by_label("Or paste").fill("id,score\na,1\nb,5\nc,3\n")
    click_button(page, "Score")
    expect(page.locator("#scale")).to_be_focused()
    expect(page.locator("#scale")).to_have_accessible_description(re.compile("Give the scale"))
