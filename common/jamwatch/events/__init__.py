"""From incidents and suspect spells to events: one for each jammer. See docs/event-method.md.

spells -> meter (or collector, for a whole log) -> measurements -> grouping -> event -> record
"""
