"""Results are printed as Markdown, ready for docs/performance.md."""


def print_head(*names):
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)
