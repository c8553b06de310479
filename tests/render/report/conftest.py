import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("These tests need chromium on the PATH.")
    from benchmarks.report import chromium

    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens a file, and fails the test if it raises an error, shows a dialog or asks for any other file."""
    faults, contexts = [], []

    def visit(path, **device):
        contexts.append(
            browser.new_context(**{"viewport": {"width": 1280, "height": 900}, **device}, offline=True)
        )
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url != path.as_uri() and faults.append(request.url))
        page.goto(path.as_uri())
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults
