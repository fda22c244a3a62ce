from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from jamwatch.oran.rmr import Indications, QueueLimits
from jamwatch.oran.rmr.inbox import OTHER_NODES, Inbox
from tests.support.rmr import indication, numbers


def put(inbox, messages):
    inbox.put_indications(Indications.of(messages, 0.0))


async def emptied(inbox):
    batches = []
    while inbox.backlog:
        batches.append(await inbox.take_indications())
    return batches


arrivals = st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from([2, 50, 900])), min_size=1, max_size=40)


@given(st.lists(st.none() | arrivals, max_size=25))
async def test_every_indication_is_delivered_in_order_or_told_as_dropped_before_its_successors(steps):
    limits = QueueLimits(indications=30, indication_bytes=4000, batch=7, batch_bytes=1000)
    inbox, sent, batches = Inbox(limits, lossless=False), Counter(), []
    for step in steps:
        if step:
            messages = []
            for meid, size in step:
                messages.append(indication(meid, sent[meid], size))
                sent[meid] += 1
            put(inbox, messages)
            assert inbox.backlog <= limits.indications
        elif inbox.backlog:
            batches.append(await inbox.take_indications())
    accounted = Counter()
    for batch in batches + await emptied(inbox):
        assert 0 < len(batch) <= limits.batch
        assert batch.start[-1] < limits.batch_bytes
        accounted.update(batch.dropped)
        for meid, number in numbers(batch):
            assert number == accounted[meid]
            accounted[meid] += 1
    assert accounted == sent


async def test_at_three_times_capacity_equal_nodes_get_equal_service_and_a_modest_one_loses_nothing():
    inbox, served = Inbox(QueueLimits(indications=1000, batch=100), lossless=False), Counter()
    for turn in range(300):
        put(inbox, [indication(f"gnb{n % 20}", turn) for n in range(300)] + [indication("modest", turn)])
        served.update(meid for meid, _ in numbers(await inbox.take_indications()))
    assert "modest" not in inbox.dropped
    del served["modest"]
    assert len(served) == 20
    assert min(served.values()) > 0.9 * max(served.values())


async def test_large_indications_do_not_push_out_small_ones():
    inbox = Inbox(QueueLimits(indications=1000, indication_bytes=100_000), lossless=False)
    put(inbox, [indication("small", n) for n in range(200)] + [indication("large", n, 10_000) for n in range(20)])
    assert set(inbox.dropped) == {"large"}


async def test_drop_counts_name_a_bounded_number_of_nodes():
    inbox = Inbox(QueueLimits(indications=10, counted_nodes=5), lossless=False)
    put(inbox, [indication(f"gnb{n}", n) for n in range(100)])
    assert len(inbox.dropped) == 6
    assert inbox.dropped[OTHER_NODES] + 5 + inbox.backlog == 100


async def test_many_single_indications_keep_their_order():
    inbox = Inbox(QueueLimits(), lossless=False)
    for number in range(1500):
        put(inbox, [indication("gnb", number)])
    assert [number for batch in await emptied(inbox) for _, number in numbers(batch)] == list(range(1500))


async def test_shedding_does_not_fall_into_step_with_senders_that_take_turns():
    inbox, served = Inbox(QueueLimits(indications=200, batch=5), lossless=False), Counter()
    five_rounds = Indications.of([indication(f"gnb{n % 20}", 0) for n in range(100)], 0.0)
    for _ in range(1000):
        inbox.put_indications(five_rounds)
        served.update((await inbox.take_indications()).meid.tolist())
    assert len(served) == 20
    assert min(served.values()) > 0.7 * max(served.values())
