import pytest


@pytest.fixture(autouse=True)
def examples_in_an_empty_folder(request):
    """The examples in docstrings write files, as a user's program does."""
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
