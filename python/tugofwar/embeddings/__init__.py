"""Features for images, learned without labels. Needs the extra ``torch``.

Each function takes images of shape (n, height, width) or (n, height, width, 3), as bytes or as
floats from 0 to 1, and returns one row of ``float32`` for each. ``device`` is any of torch's, or
"auto" for a CUDA GPU if there is one.
"""

from .._base.extras import requires_extra

with requires_extra("torch"):
    from .autoencoder import vae
    from .contrastive import simclr
    from .hub import pretrained

__all__ = ["pretrained", "simclr", "vae"]
