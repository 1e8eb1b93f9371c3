import numpy as np
import pytest
import torch
import transformers as hf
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


@pytest.mark.parametrize(
    ("embed", "small"), [(embeddings.vae, {}), (embeddings.simclr, {"width": 2})]
)
def test_the_default_type_of_torch_does_not_matter(embed, small, use_float64):
    expected = embed(PHOTOS, epochs=1, **small)
    use_float64()
    assert_array_equal(embed(PHOTOS, epochs=1, **small), expected, strict=True)


PHOTOS = np.random.default_rng(0).integers(256, size=(4, 20, 24, 3), dtype=np.uint8)
LAYERS = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
TINY = {**LAYERS, "intermediate_size": 8, "image_size": 16, "patch_size": 8}
# For each architecture: a tiny network, and the vector that it has for an image.
ENCODERS = {
    "a ViT classifier, which has no pooler": (
        lambda: hf.ViTForImageClassification(hf.ViTConfig(**TINY)),
        lambda network, pixels: network.vit(pixels).last_hidden_state[:, 0],
    ),
    "a ResNet stored in bfloat16": (
        lambda: hf.ResNetModel(hf.ResNetConfig(hidden_sizes=[8], depths=[1])).bfloat16(),
        lambda network, pixels: network.float()(pixels).last_hidden_state.mean((2, 3)),
    ),
    "CLIP": (
        lambda: hf.CLIPModel(hf.CLIPConfig(vision_config=TINY, text_config=LAYERS)),
        lambda network, pixels: network.visual_projection(network.vision_model(pixels)[1]),
    ),
}


def save_processor(folder):
    hf.ViTImageProcessor(do_resize=False, image_mean=0.2, image_std=0.7).save_pretrained(folder)


@pytest.mark.parametrize("name", ENCODERS)
def test_other_architectures_run_with_their_own_processor(name, tmp_path, use_float64):
    (build, vector), images = ENCODERS[name], PHOTOS[:, :16, :16]
    (network := build().eval()).save_pretrained(tmp_path)
    save_processor(tmp_path)
    pixels = (torch.tensor(images).permute(0, 3, 1, 2) / 255 - 0.2) / 0.7
    expected = torch.nn.functional.normalize(vector(network, pixels)).detach()
    use_float64()
    vectors = embeddings.pretrained(images, model=tmp_path)
    assert_allclose(vectors, expected, atol=1e-5)
    assert vectors.dtype == np.float32


def test_models_that_cannot_run_properly_are_refused(tmp_path):
    def refuses(network, message, **options):
        network.save_pretrained(tmp_path)
        with pytest.raises(ValueError, match=message):
            embeddings.pretrained(PHOTOS[:, :16, :16], model=tmp_path, **options)

    refuses(hf.BertModel(hf.BertConfig(**LAYERS)), "takes no images")
    refuses(hf.ViTModel(hf.ViTConfig(**TINY)), "no image processor")
    save_processor(tmp_path)
    refuses(hf.ViTModel(hf.ViTConfig(**TINY)), "size is for DINOv2", size=32)
    refuses(hf.ViTMAEModel(hf.ViTMAEConfig(**TINY)), "no single vector")
    shallow = hf.ViTModel(hf.ViTConfig(**TINY))
    shallow.config.num_hidden_layers = 2
    refuses(shallow, "no trained weights")
