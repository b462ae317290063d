"""The benchmarks print Markdown, for docs/performance.md."""


def print_head(*columns: str) -> None:
    print("\n| " + " | ".join(columns) + " |\n|" + " --- |" * len(columns))
