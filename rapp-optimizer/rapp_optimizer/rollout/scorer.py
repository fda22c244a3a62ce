"""Scores proposed parameters on the labels at hand, beside whatever decides in each labelled cell now."""

import time
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain

from jamwatch.policy import POLICY_TYPE_ID, Policy, Scope, parameters_for
from jamwatch.policy.choice import choose
from jamwatch.sem.parameters import Parameters
from rapp_optimizer.data.labelled_logs import LabelledLogs, NamedLog
from rapp_optimizer.data.library import Library, Selection
from rapp_optimizer.data.sampling import Sample
from rapp_optimizer.rollout.in_force import content_for
from rapp_optimizer.rollout.models import PolicyScore, Proposal
from rapp_optimizer.rollout.rollouts import Rollouts
from rapp_optimizer.rollout.score_gate import labels_digest, revisions_in
from rapp_optimizer.store.database import Database
from rapp_optimizer.tuning.scorecard import Scorecard, what_gets_worse


class Scorer:
    """It only reads, and holds no lock on the database, so nothing else waits for it."""

    def __init__(
        self, database: Database, library: Library, rollouts: Rollouts, flush_recordings: Callable[[], None]
    ) -> None:
        self._database = database
        self._logs = LabelledLogs(database, library)
        self._max_rows = library.max_rows
        self._rollouts = rollouts
        self._flush_recordings = flush_recordings

    def score(self, proposal: Proposal) -> PolicyScore | None:
        """Return None for a learned model, which was scored by its comparison."""
        if proposal.policy_type_id != POLICY_TYPE_ID:
            return None
        self._flush_recordings()
        with self._database.reading() as session:
            digest = labels_digest(session)
        policies = [each for each in self._rollouts.deciding(POLICY_TYPE_ID) if isinstance(each, Policy)]
        card, message = self._scored(proposal, policies)
        revisions = revisions_in(proposal.cells, policies)
        return PolicyScore(
            message=message, scorecard=card, scored_s=time.time(), against_revisions=revisions, labels_digest=digest
        )

    def _scored(self, proposal: Proposal, policies: list[Policy]) -> tuple[Scorecard | None, str]:
        scope, candidate = Scope(cells=proposal.cells), Parameters(**proposal.content.get("parameters", {}))
        replaced = Parameters(**content_for(POLICY_TYPE_ID, proposal.cells, policies)["parameters"])

        @cache
        def would_obey(cell: str) -> bool:
            present = choose(policies, cell)
            return scope.covers(cell) and (present is None or present.scope.width >= scope.width)

        def current(cell: str) -> Parameters:
            return parameters_for(policies, cell) if would_obey(cell) else replaced

        def scored_on(cells: list[str] | None, is_wanted: Callable[[str], bool]) -> tuple[Scorecard | None, str]:
            sample = Sample(self._max_rows)
            card = _scorecard(self._logs.each(Selection(cells=cells), sample), is_wanted, current, candidate)
            return card, " ".join(filter(None, [_summary(card) if card else "", sample.note()]))

        card, findings = scored_on(proposal.cells, would_obey)
        if card and card.bursts:
            return card, findings
        # With no labelled jamming, the least sensitive policy would always score best.
        everywhere, its_findings = scored_on(None, lambda cell: True)
        if everywhere and everywhere.bursts:
            return everywhere, f"Its cells have no labelled jamming, so every cell's labels count. {its_findings}"
        if card:
            return card, f"No jamming is labelled, so what it would miss is unscored. {findings}"
        return None, f"Unscored: no labelled report of its cells is at hand. {findings}".strip()


def _scorecard(
    logs: Iterator[NamedLog],
    is_wanted: Callable[[str], bool],
    current: Callable[[str], Parameters],
    candidate: Parameters,
) -> Scorecard | None:
    if (first := next(logs, None)) is None:
        return None
    # These are slow to load.
    from rapp_optimizer.tuning.labelled import labelled_logs
    from rapp_optimizer.tuning.scoring import scorecard

    prepared = (
        labelled_logs({each.name: each.log}, list(filter(is_wanted, each.log.cell_names)))
        for each in chain([first], logs)
    )
    return scorecard(chain.from_iterable(prepared), current, candidate)


def _summary(card: Scorecard) -> str:
    now, then = card.current, card.candidate
    findings = []
    if card.bursts:
        findings.append(
            f"It catches {then.bursts_in_incident:,} of {card.bursts:,} labelled bursts "
            f"(now {now.bursts_in_incident:,})."
        )
    if card.clean_hours:
        findings.append(
            f"False incidents in {card.clean_hours:,.2f} clean cell-hours: {then.false_incidents:,} "
            f"(now {now.false_incidents:,})."
        )
    else:
        findings.append("No time is labelled clean, so its false incidents are unscored.")
    return " ".join([*findings, what_gets_worse(card)])
