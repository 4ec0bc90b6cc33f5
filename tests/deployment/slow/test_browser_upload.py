from tests.deployment.programs import launch_chromium


def test_a_browser_shows_the_refusal_of_an_oversized_upload(shared_server, oversized_file):
    with launch_chromium() as browser:
        for javascript in (True, False):
            page = browser.new_page(java_script_enabled=javascript)
            page.goto(f"{shared_server.url}/runs/")
            page.set_input_files("#file", oversized_file)
            page.get_by_role("button", name="Score", exact=True).click()
            page.get_by_text("the limit of 1 GiB").wait_for()
