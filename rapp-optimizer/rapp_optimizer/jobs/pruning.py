"""Removes the model files and the jobs' results that nothing can need any more."""

import time
from collections.abc import Sequence

import structlog
from sqlalchemy import or_, select, update
from sqlalchemy.orm import Session

from jamwatch.policy import MODEL_POLICY_TYPE_ID
from rapp_optimizer.fleet.link import XappLink
from rapp_optimizer.rollout.model_files import ModelFiles
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.rollouts import JobRow, RevisionRow, RolloutRow

log = structlog.get_logger()

# For this long, a model that was rejected or rolled back can be approved again, and any result can be looked at.
KEPT_S = 30 * 86_400
LATEST_RESULTS_KEPT = 100
_UNCONFIRMED = select(RevisionRow.rollout_id).where(RevisionRow.latest, RevisionRow.confirmed_s.is_(None))


class Pruning:
    def __init__(self, database: Database, files: ModelFiles, links: Sequence[XappLink]) -> None:
        self._database = database
        self._files = files
        self._links = links

    def run(self, now_s: float | None = None) -> None:
        before_s = (now_s or time.time()) - KEPT_S
        # An approved rollout that a later one has superseded comes back with a rollback.
        is_needed = or_(
            RolloutRow.decision.in_(["proposed", "approved"]),
            RolloutRow.decided_s > before_s,
            RolloutRow.id.in_(_UNCONFIRMED),
        )
        models = select(RolloutRow).where(RolloutRow.policy_type_id == MODEL_POLICY_TYPE_ID)
        # The write lock keeps a model from being proposed again between this check and the removal of its file.
        with self._database.writing() as session:
            needed = session.scalars(models.where(is_needed)).all()
            self._remove_models(session.scalars(models).all(), needed, before_s)
            _remove_results(session, [row.job_id for row in needed if row.job_id], before_s)

    def _remove_models(self, known: Sequence[RolloutRow], needed: Sequence[RolloutRow], before_s: float) -> None:
        """Keep a file that an xApp uses. Also keep one that no rollout names, in case this is the wrong database."""
        held = {view.policy.get("sha256") for link in self._links for view in link.policies}
        for sha256 in {row.content["sha256"] for row in known} - {row.content["sha256"] for row in needed} - held:
            if self._files.remove_if_older(sha256, before_s):
                log.info("removed a model file that is no longer needed", sha256=sha256)


def _remove_results(session: Session, needed_jobs: Sequence[int], before_s: float) -> None:
    """The job itself stays, with its message."""
    with_result = JobRow.result.is_not(None)
    latest = select(JobRow.id).where(with_result).order_by(JobRow.id.desc()).limit(LATEST_RESULTS_KEPT)
    kept = [*needed_jobs, *session.scalars(latest)]
    session.execute(
        update(JobRow).where(with_result, JobRow.finished_s < before_s, JobRow.id.not_in(kept)).values(result=None)
    )
