import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp

import tugofwar as tow
from tugofwar import embeddings
from tugofwar.embeddings.contrastive import contrastive_loss

DIGITS = tow.datasets.load("digits")
IMAGES = DIGITS.features.reshape(-1, 8, 8) / 16


def purity(features, labels):
    return np.mean(labels[tow.nearest_neighbors(features, 5)[0]] == labels[:, None])


def test_training_a_vae_brings_classes_together():
    short, long = (embeddings.vae(IMAGES, dimensions=4, epochs=n, batch_size=32) for n in (1, 25))
    assert purity(long, DIGITS.labels) > max(0.6, purity(short, DIGITS.labels) + 0.05)


def test_simclr_learns_shape_over_brightness():
    random, upright = np.random.default_rng(0), np.arange(96) % 2
    stripes = np.sin(
        random.uniform(0.6, 1.6, (96, 1)) * np.arange(12) + random.uniform(0, 6, (96, 1))
    )
    shapes = np.where(upright[:, None, None], stripes[:, None, :], stripes[:, :, None])
    images = (0.75 + 0.25 * shapes[..., None]) * random.uniform(0.5, 1, (96, 1, 1, 3))
    short, long = (
        purity(embeddings.simclr(images, width=4, epochs=n, batch_size=48, n_jobs=1), upright)
        for n in (1, 40)
    )
    assert long > max(0.9, short + 0.1)


def test_the_contrastive_loss():
    views = np.random.default_rng(0).normal(size=(6, 4))
    unit = views / np.linalg.norm(views, axis=1, keepdims=True)
    s = unit @ unit.T / 0.5
    expected = np.mean([logsumexp(np.delete(s[i], i)) - s[i, (i + 3) % 6] for i in range(6)])
    assert_allclose(contrastive_loss(torch.tensor(views)), expected)


@pytest.mark.parametrize(
    ("embed", "small"), [(embeddings.vae, {}), (embeddings.simclr, {"width": 2})]
)
def test_the_seed_alone_decides(embed, small):
    state = torch.get_rng_state()
    first, again, other = (embed(IMAGES[:20], epochs=1, seed=seed, **small) for seed in (1, 1, 2))
    assert_array_equal(first, again)
    assert not np.allclose(first, other)
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.usefixtures("data_folder")
def test_the_pretrained_encoder_tells_deer_from_dogs():
    data = tow.datasets.load("cifar10-deer-dog")
    features = embeddings.pretrained(data.features[::125].reshape(-1, 32, 32, 3))
    assert features.shape == (80, 384)
    assert purity(features, data.labels[::125]) > 0.85
    assert embeddings.pretrained(IMAGES[:2], size=28).shape == (2, 384)


@pytest.mark.parametrize(
    ("images", "options", "message"),
    [
        (DIGITS.features, {}, "Reshape"),
        (16 * IMAGES, {}, "image 0 has a pixel outside"),
        (IMAGES * np.nan, {}, "image 0"),
        (IMAGES, {"device": "gpu"}, "device 'gpu'"),
        (IMAGES, {"epochs": 0}, "epochs"),
    ],
)
def test_bad_arguments(images, options, message):
    with pytest.raises(ValueError, match=message):
        embeddings.vae(images, **options)
