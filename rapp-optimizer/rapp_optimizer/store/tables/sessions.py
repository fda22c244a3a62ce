"""The console's sessions."""

from sqlalchemy.orm import Mapped, mapped_column

from rapp_optimizer.store.tables.row import Row


class EndedSessionRow(Row):
    """A session that was signed out. It is kept until it has surely expired."""

    __tablename__ = "ended_sessions"

    key_sha256: Mapped[str] = mapped_column(primary_key=True)
    expires_s: Mapped[float]
