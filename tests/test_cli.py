import re

from tugofwar.cli import main


def test_demo(capsys):
    assert main(["demo"]) == 0
    out = capsys.readouterr().out
    assert float(re.search(r"accuracy +([\d.]+)%", out)[1]) > 80
    assert float(re.search(r"error bound +(\S+)", out)[1]) <= 1e-4
