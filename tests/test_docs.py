import inspect
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import cure

ROOT = Path(__file__).parent.parent
PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
EXAMPLES = {
    path.name: blocks
    for path, text in PAGES.items()
    if (blocks := re.findall(r"^```python\n(.*?)^```", text, re.M | re.S))
}


@pytest.mark.parametrize("page", sorted(EXAMPLES))
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    namespace = {}
    for block in EXAMPLES[page]:
        exec(compile(block, page, "exec"), namespace)
    plt.close("all")
    assert namespace["cure"] is cure


def test_links_lead_somewhere():
    for path, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", text):
            linked = (path.parent / target).resolve()
            assert linked.exists(), (path.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8").lower(), re.M)
                assert anchor in [each.replace("'", "").replace(" ", "-") for each in headings]


def test_the_reference_lists_every_parameter_with_its_default():
    listed = re.findall(r"^\| `(\w+)` \| `(.+?)` \|", PAGES[ROOT / "docs/reference.md"], re.M)
    parameters = inspect.signature(cure.CURE).parameters.values()
    assert [(name, eval(value)) for name, value in listed] == [
        (p.name, p.default) for p in parameters
    ]
