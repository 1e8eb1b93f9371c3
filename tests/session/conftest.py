import numpy as np
import pandas as pd
import pytest

import tugofwar as tow


@pytest.fixture
def people():
    """600 rows of a mixed table, with ids. The column ``kind`` follows from the others."""
    random = np.random.default_rng(0)
    codes = np.arange(600) % 3
    columns = {
        "name": [f"p{k}" for k in range(600)],
        "age": (25 + 20 * codes + random.normal(0, 2, 600)).round(2),
        "spend": random.normal(50, 10, 600).round(1),
        "plan": np.array(["007", "gold", "basic"])[codes],
        "kind": np.array(["young", "middle", "old"])[codes],
    }
    return pd.DataFrame(columns)


@pytest.fixture
def project(tmp_path, people):
    """A session on the first 400 people, of whom 12 have labels."""
    first = people[:400].assign(kind=people.kind.where(people.index < 12))
    options = {"id_column": "name", "label_column": "kind", "annotator": "a"}
    return tow.Session.create(tmp_path / "work.tow", first, **options)
