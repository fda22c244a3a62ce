"""Learned models beside SEM: fetched by hash, run in shadow or deciding, and set aside when they cannot be trusted."""
