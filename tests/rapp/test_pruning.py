"""Old model files and results go, unless a rollout may still need them."""

import time

import pytest

from jamwatch.policy import MODEL_POLICY_TYPE_ID
from rapp_optimizer.errors import ConflictError
from rapp_optimizer.jobs.pruning import KEPT_S, LATEST_RESULTS_KEPT
from rapp_optimizer.rollout.models import Proposal
from rapp_optimizer.store.tables.rollouts import JobRow, RolloutRow


async def test_only_a_model_that_ended_long_ago_is_removed(rapp):
    parts, files = rapp.parts, {}
    for name, content, decision in [
        ("superseded", b"1", "approved"),
        ("in force", b"2", "approved"),
        ("proposed", b"3", "proposed"),
        ("rejected", b"4", "rejected"),
        ("rolled back", b"5", "rolled_back"),
        ("rejected, but in force since", b"2", "rejected"),
    ]:
        files[name] = parts.model_files.path(sha256 := parts.model_files.add(content))
        rollout = parts.rollouts.propose(Proposal(policy_type_id=MODEL_POLICY_TYPE_ID, content={"sha256": sha256}), "x")
        with parts.database.writing() as session:
            row = session.get(RolloutRow, rollout.id)
            row.decision, row.decided_s = decision, time.time()
    files["of no rollout"] = parts.model_files.path(parts.model_files.add(b"6"))

    parts.pruning.run(time.time() + KEPT_S - 3600)
    assert all(file.exists() for file in files.values())
    parts.pruning.run(time.time() + KEPT_S + 3600)
    assert [name for name, file in files.items() if not file.exists()] == ["rejected", "rolled back"]
    with pytest.raises(ConflictError, match="compare again"):
        parts.proposals.propose_again(4, "x")


async def test_an_old_job_keeps_its_message_and_only_the_latest_keep_their_results(rapp):
    job = {"kind": "compare", "request": {}, "author": "x", "created_s": 1, "label_sequence": 0, "upload_id": 0}
    ended = {"state": "done", "finished_s": 2, "message": "found", "result": {"score": 1}}
    with rapp.parts.database.writing() as session:
        session.add_all([JobRow(**job, **ended) for _ in range(LATEST_RESULTS_KEPT + 1)])
    rapp.parts.pruning.run()
    oldest, following = [await rapp.api.get(f"/jobs/{job_id}") for job_id in (1, 2)]
    assert (oldest["message"], oldest["result"], following["result"]) == ("found", None, {"score": 1})
    assert "removed" in (await rapp.api.get("/comparisons/1", status=409))["detail"]
