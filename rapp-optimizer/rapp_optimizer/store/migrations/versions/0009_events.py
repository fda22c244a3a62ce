"""Events, and the spells that they are made of. The running rApp fills them from the incidents that it has."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "event_spells",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("cell", sa.Text(), nullable=False, index=True),
        sa.Column("incident_id", sa.Text(), sa.ForeignKey("incidents.id", ondelete="CASCADE"), unique=True),
        sa.Column("direction", sa.Text(), nullable=False),
        sa.Column("start_s", sa.Double(), nullable=False),
        sa.Column("declared_s", sa.Double(), nullable=False),
        sa.Column("last_s", sa.Double(), nullable=False),
        sa.Column("is_open", sa.Boolean(), nullable=False, index=True),
        sa.Column("changed_s", sa.Double(), nullable=False),
        sa.Column("absorbed", sa.Boolean(), nullable=False),
        sa.Column("unmeasured_changes", sa.Integer(), nullable=False, index=True),
        sa.Column("ungrouped_changes", sa.Integer(), nullable=False, index=True),
        sa.Column("measured_from_s", sa.Double()),
        sa.Column("measured_until_s", sa.Double()),
        sa.Column("event_id", sa.Integer(), index=True),
        sa.Column("measurement", sa.JSON()),
        sa.Index("spells_by_time", "start_s", "last_s"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "events",
        sa.Column("id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("start_s", sa.Double(), nullable=False, index=True),
        sa.Column("last_s", sa.Double(), nullable=False),
        sa.Column("is_open", sa.Boolean(), nullable=False),
        sa.Column("cell_count", sa.Integer(), nullable=False),
        sa.Column("incident_count", sa.Integer(), nullable=False),
        sa.Column("strongest_cells", sa.JSON(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("period_s", sa.Double(), index=True),
        sa.Column("signature", sa.JSON(), nullable=False),
    )
