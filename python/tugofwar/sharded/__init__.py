"""Jobs on folders of Parquet shards, here or on Dask: of ``rows/``, or of ``edges/``."""
