"""From raw texts, images and tables to features. Only a model that must run imports torch."""
