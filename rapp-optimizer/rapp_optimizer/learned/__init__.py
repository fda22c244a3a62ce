"""SEM against the paper's ten learned models, and the verdict on handing over. It starts in `comparison`."""
