"""The byte layout of KPM and of the indication envelope, in the Python that Numba compiles."""
