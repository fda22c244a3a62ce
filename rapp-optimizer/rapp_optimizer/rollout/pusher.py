"""Delivers revisions, and takes only the xApps' own word that they have arrived.

The mediator answers 202 whether or not it reached an xApp, and never resets a policy's status.
"""

import time
from collections.abc import Sequence

import structlog
from sqlalchemy import update

from jamwatch.api.views import PolicyView
from rapp_optimizer.a1.sender import PolicySender
from rapp_optimizer.errors import PeerError
from rapp_optimizer.fleet.link import XappLink
from rapp_optimizer.rollout.in_force import latest_revisions
from rapp_optimizer.rollout.ownership import is_revision
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.rollouts import RevisionRow

log = structlog.get_logger()


class Pusher:
    """It also pushes again to an xApp that has lost a policy, or was down when it changed.

    It never undoes what another rApp has written since, or the two would take turns for ever.
    """

    def __init__(
        self, database: Database, links: Sequence[XappLink], sender: PolicySender, push_again_s: float
    ) -> None:
        self.problem: str | None = None
        self._database = database
        self._links = links
        self._sender = sender
        self._push_again_s = push_again_s
        self._pushed_at: dict[int, float] = {}

    def step(self) -> None:
        with self._database.reading() as session:
            revisions = latest_revisions(session).values()
        problem, stuck_rollouts = None, set()
        for row in revisions:
            pushed_s, confirmed_s, failure = row.pushed_s, row.confirmed_s, None
            behind = [link for link in self._links if link.problem is None and not _agrees(link, row)]
            taken = [link for link in behind if self._holds_another_rapps_policy(link, row)]
            if row.policy is None:
                behind = [link for link in behind if link not in taken]
            # A deletion waits for its rollout's writes, so that no cell drops to cold start in between.
            is_held_back = row.policy is None and row.rollout_id in stuck_rollouts
            if taken and row.policy is None:
                # Our policy is gone already, and a deletion would remove the other rApp's.
                pushed_s = pushed_s or time.time()
            elif taken and pushed_s is not None:
                if self._all_asked_since(row, taken):
                    confirmed_s = None
                    problem = failure = (
                        f"another rApp has replaced {row.instance_id} on {', '.join(link.name for link in taken)}: "
                        "stop one of the two, and propose the policy again or roll it back"
                    )
            elif (pushed_s is None or (behind and self._is_time_again(row))) and not is_held_back:
                try:
                    self._push(row, behind)
                    pushed_s = time.time()
                except PeerError as error:
                    problem = failure = str(error)
                    stuck_rollouts.update([row.rollout_id] if row.policy else [])
            waiting_for = failure or (self._waiting_for(row, behind) if pushed_s else "")
            if confirmed_s is None and not waiting_for and self._all_asked_since(row, self._links):
                confirmed_s = time.time()
                log.info("revision confirmed", revision=row.revision, instance=row.instance_id)
            if (pushed_s, confirmed_s, waiting_for) != (row.pushed_s, row.confirmed_s, row.waiting_for):
                with self._database.writing() as session:
                    change = update(RevisionRow).where(RevisionRow.revision == row.revision)
                    session.execute(change.values(pushed_s=pushed_s, confirmed_s=confirmed_s, waiting_for=waiting_for))
        if problem and problem != self.problem:
            log.warning("a policy cannot be pushed", cause=problem)
        self.problem = problem

    def _push(self, row: RevisionRow, behind: Sequence[XappLink]) -> None:
        if row.policy is not None:
            self._sender.put(row.policy_type_id, row.instance_id, row.policy)
        else:
            if row.pushed_s is not None and (held := _held(behind[0], row)):
                # The xApp missed the deletion, and the mediator announces only the deletion of what it has.
                self._sender.put(row.policy_type_id, row.instance_id, held.policy)
            self._sender.delete(row.policy_type_id, row.instance_id)
        self._pushed_at[row.revision] = time.monotonic()

    def _holds_another_rapps_policy(self, link: XappLink, row: RevisionRow) -> bool:
        """Whether the xApp holds another rApp's policy in this place, and ours is not the later one."""
        held = _held(link, row)
        if held is None or (row.policy is not None and held.revision < row.revision):
            return False
        with self._database.reading() as session:
            return not is_revision(held, session.get(RevisionRow, held.revision))

    def _is_time_again(self, row: RevisionRow) -> bool:
        return time.monotonic() - self._pushed_at.get(row.revision, -float("inf")) >= self._push_again_s

    def _all_asked_since(self, row: RevisionRow, links: Sequence[XappLink]) -> bool:
        """Whether every xApp was polled after the push. An older answer does not show that the push arrived."""
        pushed_at = self._pushed_at.get(row.revision, -float("inf"))
        return row.pushed_s is not None and all(link.asked_at > pushed_at for link in links)

    def _waiting_for(self, row: RevisionRow, behind: Sequence[XappLink]) -> str:
        if not self._links:
            return "no xApp is configured to confirm it"
        if behind:
            return f"{', '.join(link.name for link in behind)} has not reported revision {row.revision}"
        problems = (f"{link.name}: {link.problem}" for link in self._links if link.problem)
        return "; ".join(problems) if row.confirmed_s is None else ""


def _held(link: XappLink, row: RevisionRow) -> PolicyView | None:
    wanted = (row.policy_type_id, row.instance_id)
    return next((view for view in link.policies if (view.policy_type_id, view.policy_id) == wanted), None)


def _agrees(link: XappLink, row: RevisionRow) -> bool:
    held = _held(link, row)
    return held is None if row.policy is None else held is not None and is_revision(held, row)
