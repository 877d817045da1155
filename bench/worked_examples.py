"""Run the examples of docs/examples.md, and renew their printed outputs and their pictures."""

import io
import re
from contextlib import chdir, redirect_stdout
from pathlib import Path

import matplotlib.pyplot as plt

PAGE = Path(__file__).parent.parent / "docs/examples.md"
EXAMPLE = re.compile(r"(?P<head>^```python\n(?P<code>.*?)^```\n\n```text\n).*?^```", re.M | re.S)


def renew(example):
    with chdir(PAGE.parent), redirect_stdout(io.StringIO()) as output:
        exec(example["code"], {})
    plt.close("all")
    return f"{example['head']}{output.getvalue()}```"


if __name__ == "__main__":
    plt.switch_backend("agg")
    PAGE.write_text(EXAMPLE.sub(renew, PAGE.read_text("utf-8")), "utf-8")
