"""A label's place among the others, what a withdrawn jam leaves behind, and verdicts that follow an open incident."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("label_versions", sa.Column("rank", sa.Integer(), nullable=True))
    op.add_column("label_versions", sa.Column("in_place_of", sa.Integer(), nullable=True))
    op.add_column("label_versions", sa.Column("open_ended", sa.Boolean(), nullable=True))
