"""An index from which a year's report can sum the cells' states, and find those around each incident."""

from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_index("spans_of_each_cell", "cell_spans", ["cell", "start_s", "end_s", "state", "ongoing"])
    op.drop_index("ix_cell_spans_cell", "cell_spans")
