"""One run, step by step. `pipeline.py` lists the steps."""
