"""How an xApp proves to its rApp that it may fetch a model file."""

import hmac


def fetch_token(xapp_admin_token: str, sha256: str) -> str:
    """Opens that one file. The rApp has the xApps' admin token already, so no further secret is deployed."""
    return hmac.new(xapp_admin_token.encode(), f"model {sha256}".encode(), "sha256").hexdigest()
