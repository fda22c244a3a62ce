"""Whatever is approved and rolled back, each cell obeys what it would had the rolled-back rollouts never been."""

import tempfile
from pathlib import Path

from hypothesis import example, given
from hypothesis import strategies as st

from jamwatch.policy import MODEL_POLICY_TYPE_ID, POLICY_TYPE_ID, choose, parameters_for
from jamwatch.sem.parameters import Parameters
from rapp_optimizer.fleet.cells import FleetCells
from rapp_optimizer.fleet.directory import CellDirectory
from rapp_optimizer.rollout.models import Approval, Proposal
from rapp_optimizer.rollout.rollouts import Rollouts
from rapp_optimizer.store.database import Database

CELLS = "abc"
SCOPES = st.none() | st.lists(st.sampled_from(CELLS), min_size=1, max_size=2, unique=True)
ROLL_BACK_THE_NTH = st.integers(0, 5)


@given(st.lists(SCOPES | ROLL_BACK_THE_NTH, max_size=8))
@example([["a", "b"], ["b", "c"], ["b", "a"], 2])
def test_rollback_leaves_no_trace_on_any_cell(steps):
    with tempfile.TemporaryDirectory() as folder:
        database = Database(Path(folder))
        database.migrate()
        rollouts, standing = Rollouts(database, [], FleetCells([], CellDirectory([], database), database)), []
        for gap_s, step in enumerate(steps, 1):
            if not isinstance(step, int):
                proposal = Proposal(content={"parameters": {"gap_s": gap_s}}, cells=step)
                standing.append((rollouts.propose(proposal, "test", Approval()).id, step or CELLS + "*", gap_s))
            elif standing:
                rollouts.roll_back(standing.pop(step % len(standing))[0], "test")
            for cell in CELLS:
                ranked = sorted((-len(scope), number, gap) for number, scope, gap in standing if cell in scope)
                expected = ranked[-1][2] if ranked else Parameters().gap_s
                assert parameters_for(rollouts.deciding(POLICY_TYPE_ID), cell).gap_s == expected
            policies = rollouts.deciding(POLICY_TYPE_ID)
            for rollout in rollouts.recent(len(steps)):
                obeyed = (choose(policies, cell) for cell in rollout.cells or CELLS + "*")
                assert {each.revision for each in rollout.deciding} == {each and each.revision for each in obeyed}
        database.close()


def test_a_model_policy_has_its_own_type_and_always_starts_in_shadow(tmp_path):
    database = Database(tmp_path)
    database.migrate()
    rollouts = Rollouts(database, [], FleetCells([], CellDirectory([], database), database))
    model = Proposal(policy_type_id=MODEL_POLICY_TYPE_ID, content={"sha256": "a" * 64})
    rollouts.propose(Proposal(content={}), "test", Approval())
    rollouts.propose(model, "test", Approval(shadow_first=True))
    assert [item.policy.get("mode") for item in rollouts.in_force()] == [None, "shadow"]

    rollouts.roll_back(None, "test")
    rollouts.propose(model, "test", Approval())
    assert [item.policy.get("mode") for item in rollouts.in_force()] == [None, "shadow"]
    database.close()
