"""How each proposal scores on the labels."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("rollouts", sa.Column("score", sa.JSON(none_as_null=True), nullable=True))
