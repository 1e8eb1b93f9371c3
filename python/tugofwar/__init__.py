"""Label a whole data set from a handful of labels.

>>> import tugofwar as tow
>>> points = [[0.0], [0.1], [0.9], [1.0]]
>>> model = tow.PLaplaceClassifier(n_neighbors=1).fit(points, ["cat", None, None, "dog"])
>>> model.transduction_.tolist()
['cat', 'cat', 'dog', 'dog']

The names in ``__all__`` are the public API. Everything else is private.
"""

import lazy_loader

from .storage import old_modules as _old_modules

# Names load on first use, from the list in __init__.pyi: scikit-learn takes a second to import.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
_old_modules.install()
