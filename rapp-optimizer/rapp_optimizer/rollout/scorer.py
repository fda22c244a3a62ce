"""Scores proposed parameters on the labels at hand, beside whatever decides in each labelled cell now."""

import time
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain

from pyarrow import ArrowInvalid

from jamwatch.errors import InputError
from jamwatch.policy import POLICY_TYPE_ID, Policy, Scope, parameters_for
from jamwatch.policy.choice import choose
from jamwatch.sem.parameters import Parameters
from jamwatch.wording import some_of
from rapp_optimizer.data.library import LabelledLog, Library, Selection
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
        self._library = library
        self._rollouts = rollouts
        self._flush_recordings = flush_recordings

    def score(self, proposal: Proposal) -> PolicyScore | None:
        """None for a model, which its comparison has scored."""
        if proposal.policy_type_id != POLICY_TYPE_ID:
            return None
        self._flush_recordings()
        with self._database.reading() as session:
            digest = labels_digest(session)
        policies = [each for each in self._rollouts.deciding(POLICY_TYPE_ID) if isinstance(each, Policy)]
        unread: dict[str, str] = {}
        card, message = self._scored(proposal, policies, unread)
        if unread:
            message += f" Not read in full: {some_of([f'{name} ({cause})' for name, cause in unread.items()])}."
        revisions = revisions_in(proposal.cells, policies)
        return PolicyScore(
            message=message, scorecard=card, scored_s=time.time(), against_revisions=revisions, labels_digest=digest
        )

    def _scored(
        self, proposal: Proposal, policies: list[Policy], unread: dict[str, str]
    ) -> tuple[Scorecard | None, str]:
        scope, candidate = Scope(cells=proposal.cells), Parameters(**proposal.content.get("parameters", {}))
        replaced = Parameters(**content_for(POLICY_TYPE_ID, proposal.cells, policies)["parameters"])

        @cache
        def would_obey(cell: str) -> bool:
            present = choose(policies, cell)
            return scope.covers(cell) and (present is None or present.scope.width >= scope.width)

        def current(cell: str) -> Parameters:
            return parameters_for(policies, cell) if would_obey(cell) else replaced

        card = _scorecard(self._readable(proposal.cells, unread), would_obey, current, candidate)
        if card and card.bursts:
            return card, _summary(card)
        # On clean time alone, the deafest policy would look the best.
        everywhere = _scorecard(self._readable(None, unread), lambda cell: True, current, candidate)
        if everywhere and everywhere.bursts:
            return (
                everywhere,
                f"Its cells have no labelled jamming, so every cell's labels count. {_summary(everywhere)}",
            )
        if card:
            return card, f"No jamming is labelled, so what it would miss is unscored. {_summary(card)}"
        return None, "Unscored: no labelled report of its cells is at hand."

    def _readable(self, cells: list[str] | None, unread: dict[str, str]) -> Iterator[LabelledLog]:
        """One file that is damaged or too large must neither stop every change of policy, nor let any through."""
        selections = {
            f"log {upload.id}": Selection(cells=cells, log_ids=[upload.id], recordings=False)
            for upload in self._library.uploads.all()
        }
        for name, selection in (selections | {"the recordings": Selection(cells=cells, log_ids=[])}).items():
            try:
                yield from self._library.each_labelled(selection)
            except (InputError, OSError, ArrowInvalid) as error:
                unread[name] = str(error) if isinstance(error, InputError) else "a file is missing or damaged"


def _scorecard(
    logs: Iterator[LabelledLog],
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
