"""FlexRIC's MAC service model, as OAI serves it: `wire` has the bytes, and `rates` turns counters into channels."""
