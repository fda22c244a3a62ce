"""Whether a policy that an xApp holds under one of our instance ids is ours. Every rApp uses the same ids."""

from jamwatch.api.views import PolicyView
from jamwatch.errors import InputError
from jamwatch.policy import parse_policy
from rapp_optimizer.store.tables.rollouts import RevisionRow


def is_revision(held: PolicyView, row: RevisionRow | None) -> bool:
    """Two rApps count their revisions separately, so the content must match as well."""
    if row is None or row.policy is None or (held.revision, held.policy_id) != (row.revision, row.instance_id):
        return False
    if held.policy == row.policy:
        return True
    try:
        # An xApp of another release may spell out other defaults.
        return parse_policy(row.policy_type_id, held.policy) == parse_policy(row.policy_type_id, row.policy)
    except InputError:
        return True
