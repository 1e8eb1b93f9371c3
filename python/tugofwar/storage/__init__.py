"""Every stored format, with its version and the migrations from its earlier versions."""
