"""Decides what to do about the subscriptions that an earlier run, or another shard, left on a node.

OSC's subscription manager words a deletion in a way that aborts the E2 agent in OAI. A second subscription for the
same UEs is no way out either, since both would read and reset the same counters. So such a node keeps the request
that it has until it reconnects. The xApp goes on using that subscription, and sends the node nothing.

The MAC service model resets nothing, so it is subscribed to beside any of KPM, whose reports are then dropped.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from jamwatch.errors import InputError
from jamwatch.oran.kpm import Action
from jamwatch.oran.mac import wire as mac
from xapp_sem.ric.request import Request, mac_request, request_from
from xapp_sem.ric.service_models import ServiceModels
from xapp_sem.ric.subscription_list import E2Subscription
from xapp_sem.settings import XappSettings


@dataclass(frozen=True)
class Plan:
    """How to subscribe to one node. The ids of requests are REST ids."""

    request: Request
    is_outdated: bool = False  # The request is an earlier run's, and not the one that the settings now give.
    delete_first: tuple[str, ...] = ()
    held: E2Subscription | None = None  # The subscription that the node has for this very request, whoever made it.
    unused: frozenset[int] = frozenset()  # The E2 ids of ours that stay on the node, for another slice or model.


def plan_for(
    models: ServiceModels,
    wanted: Request,
    standing: Sequence[E2Subscription],
    saved_id: str | None,
    settings: XappSettings,
) -> Plan:
    """`standing` has every xApp's subscriptions on the node, and `saved_id` is the request last saved for it."""
    ours = [
        each
        for each in standing
        if each.rest_id == saved_id or any(is_a_shard(address, settings) for address in each.endpoints)
    ]
    changed = [each for each in ours if not serves(each, wanted)]
    request = wanted
    if models.stack == "srsran":
        deletable = [
            each
            for each in changed
            if each.rest_id == saved_id or all(is_a_shard(address, settings) for address in each.endpoints)
        ]
        delete_first, unused = tuple(each.rest_id for each in deletable), frozenset[int]()
    else:
        same_ues = [each for each in changed if _reports_same_ues(each, wanted)]
        delete_first, unused = (), frozenset(each.e2_id for each in changed if each not in same_ues)
        if same_ues and len(changed) == len(ours):
            request = _request_of(same_ues[0], wanted, models, settings)
    serving = [each for each in standing if serves(each, request) and each.endpoints]
    return Plan(
        request=request,
        is_outdated=request is not wanted,
        delete_first=delete_first,
        held=max(serving, key=lambda each: each.rest_id == saved_id, default=None),
        unused=unused,
    )


def is_a_shard(address: str, settings: XappSettings) -> bool:
    """Whether an RMR address is this xApp's, or that of a shard of it under any number of shards."""
    pattern = rf"service-ricxapp-{settings.name}(-\d+)?-rmr\.ricxapp:\d+"
    return address == settings.rmr_address or re.fullmatch(pattern, address) is not None


def serves(subscription: E2Subscription, request: Request) -> bool:
    held = subscription.function_id, subscription.trigger, subscription.actions
    return held == (request.function_id, request.trigger, (request.action,))


def _request_of(held: E2Subscription, wanted: Request, models: ServiceModels, settings: XappSettings) -> Request:
    if wanted.service_model == "mac":
        return mac_request(held.function_id, mac.decode_trigger(held.trigger))
    assert models.kpm is not None
    return request_from(models.kpm, held.trigger, held.actions[0], settings)


def _reports_same_ues(subscription: E2Subscription, request: Request) -> bool:
    if subscription.function_id != request.function_id or len(subscription.actions) != 1:
        return False
    if request.service_model == "mac":
        return subscription.actions[0] == request.action
    try:
        return Action.decode(subscription.actions[0]).conditions == Action.decode(request.action).conditions
    except InputError:
        return False
