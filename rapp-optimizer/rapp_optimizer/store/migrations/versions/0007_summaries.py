"""A summary of each cell and minute. What is already recorded is listed, and summarised later in the background."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "summary_parts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("written_s", sa.Double(), nullable=False),
        sa.Column("first_minute", sa.Integer(), nullable=False),
        sa.Column("last_minute", sa.Integer(), nullable=False),
        sa.Column("size_bytes", sa.BigInteger(), nullable=False),
        sa.Column("file", sa.Text(), nullable=True),
        sa.Column("packed", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "unsummarised_segments",
        sa.Column("segment_id", sa.Integer(), nullable=False, autoincrement=False),
        sa.PrimaryKeyConstraint("segment_id"),
    )
    op.execute("INSERT INTO unsummarised_segments SELECT id FROM segments")
