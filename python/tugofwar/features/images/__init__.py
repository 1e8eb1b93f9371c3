"""Image files, by a pretrained model."""
