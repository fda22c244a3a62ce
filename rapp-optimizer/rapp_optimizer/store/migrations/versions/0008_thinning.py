"""How far each recording has been thinned, what labels keep of it, and whether it is damaged."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    for name in ("thinning", "pinned_rows", "labelled_rows"):
        op.add_column("segments", sa.Column(name, sa.Integer(), nullable=False, server_default="0"))
    op.add_column("segments", sa.Column("labels_checksum", sa.BigInteger(), nullable=True))
    op.add_column("segments", sa.Column("damaged_s", sa.Double(), nullable=True))
    # Until now a trimmed file held only labelled time, which is the last level of thinning.
    op.execute('UPDATE segments SET thinning = 5, pinned_rows = "rows", labelled_rows = "rows" WHERE trimmed')
    op.create_table("loose_files", sa.Column("file", sa.Text(), nullable=False), sa.PrimaryKeyConstraint("file"))
    op.create_table(
        "horizons",
        sa.Column("thinning", sa.Integer(), nullable=False, autoincrement=False),
        sa.Column("written_s", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("thinning"),
    )
