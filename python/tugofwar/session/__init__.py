"""The labelling loop behind ``Session`` and ``tugofwar review``, without HTTP."""
