from hypothesis import given
from hypothesis import strategies as st

from jamwatch.policy import ModelPolicy, Policy, Scope, choose, parameters_for
from jamwatch.sem.parameters import Parameters


def policy(cells=None, revision=0, shadow=False, **parameters):
    return Policy(scope=Scope(cells=cells), revision=revision, shadow=shadow, parameters=Parameters(**parameters))


def test_the_narrowest_scope_wins_whole_and_deleting_it_falls_back():
    everywhere, two, one = policy(None, 9, gap_s=3), policy(("a", "b"), 5, z_threshold=7), policy(("a",), 1)
    assert [choose([everywhere, two, one], cell) for cell in "abc"] == [one, two, everywhere]
    assert parameters_for([everywhere, two], "a") == Parameters(z_threshold=7)
    assert parameters_for([everywhere], "a") == Parameters(gap_s=3)
    assert parameters_for([two], "c") == Parameters()


def test_among_equal_scopes_the_highest_revision_wins():
    assert choose([policy(("a", "b"), 2), policy(("a", "c", "c"), 3)], "a").revision == 3


def test_a_shadow_never_displaces_the_deciding_policy():
    deciding, shadow = policy(), policy(("a",), 5, shadow=True)
    assert choose([deciding, shadow], "a") is deciding
    assert choose([deciding, shadow], "a", shadow=True) is shadow
    model = ModelPolicy(sha256="0" * 64)
    assert (choose([model], "a"), choose([model], "a", shadow=True)) == (None, model)


policies = st.builds(
    policy, st.sampled_from([None, ("a",), ("a", "b"), ("b", "a")]), st.integers(0, 1), gap_s=st.integers(0, 3)
)


@given(st.lists(policies, min_size=1, max_size=6), st.data())
def test_the_order_of_arrival_does_not_matter(arrived, data):
    assert choose(data.draw(st.permutations(arrived)), "a") == choose(arrived, "a")
