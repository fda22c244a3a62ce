"""The plain records that the kernels read and write. A record of all zeros stands for something never seen.

Each class only declares fields. `layout` makes a NumPy type of it, whose fields Numba gives as attributes.
Times are on the cell's clock, which is the reports' time plus `Cell.offset_s`.

The records in `ue` and `cell` are saved under their fields' names, so a change to one needs a step in `upgrade`.
"""
