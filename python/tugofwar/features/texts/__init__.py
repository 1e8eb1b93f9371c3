"""Texts, by a pretrained model or by TF-IDF."""
