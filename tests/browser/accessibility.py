from axe_playwright_python.sync_playwright import Axe

# Left to itself, axe injects imported styles inline, which our policy refuses.
AXE_OPTIONS = {"preload": False, "resultTypes": ["violations"]}
WCAG_22_AA = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]}
BEST_PRACTICES = {"runOnly": [*WCAG_22_AA["runOnly"], "best-practice"]}


def find_violations(page):
    """Django's own admin templates are held to WCAG only, and ours to best practices too."""
    page.wait_for_load_state()
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    rules = WCAG_22_AA if "/admin/" in page.url else BEST_PRACTICES
    violations = [
        f"{page.url} {violation['id']} {node['target']}"
        for violation in Axe().run(page, options=AXE_OPTIONS | rules).response["violations"]
        for node in violation["nodes"][:3]
    ]
    if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        violations.append(f"{page.url} scrolls sideways")
    return violations
