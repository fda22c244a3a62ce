"""Runs the migrations inside the transaction that `Database.migrate` has opened."""

from alembic import context

from rapp_optimizer.store.tables.row import Row

context.configure(connection=context.config.attributes["connection"], target_metadata=Row.metadata)
context.run_migrations()
