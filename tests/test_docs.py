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


@pytest.fixture(autouse=True)
def in_scratch_folder_without_windows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.mark.parametrize("page", sorted(EXAMPLES.keys() - {"examples.md"}))
def test_the_examples_run(page):
    namespace = {}
    for block in EXAMPLES[page]:
        exec(compile(block, page, "exec"), namespace)
    assert namespace["cure"] is cure


WORKED_EXAMPLES = PAGES[ROOT / "docs/examples.md"].split("\n## ")[1:]


@pytest.mark.parametrize("section", WORKED_EXAMPLES, ids=lambda text: text.partition("\n")[0])
def test_a_worked_example_gives_what_it_shows(section, capsys):
    code, output = re.findall(r"^```\w+\n(.*?)^```", section, re.M | re.S)
    exec(code, {})
    assert capsys.readouterr().out == output
    (picture,) = re.findall(r"^!\[.*\]\((.*)\)", section, re.M)
    for folder in (Path.cwd(), ROOT / "docs"):
        assert (folder / picture).stat().st_size < 100_000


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
