"""The two ways in which a node turns a subscription down."""


class Refused(Exception):
    """The node answers with a subscription failure."""


class NodeStopped(Exception):
    """The request failed an assertion in the gNB. It answers nothing, and its connection drops."""
