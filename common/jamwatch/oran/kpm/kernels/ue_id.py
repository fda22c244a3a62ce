"""UE ids. A key is the id's kind, above the one number that tells a node's connections of that kind apart."""

from enum import IntEnum

from jamwatch.oran.kpm.kernels.per import (
    Cursor,
    enter,
    leave,
    portable,
    put,
    put_aligned,
    put_wide,
    require,
    skip,
    skip_additions,
    skip_open,
    take,
    take_aligned,
    take_count,
    take_enumerated,
    take_extensible,
    take_index,
    take_wide,
)
from jamwatch.oran.kpm.kernels.refusals import Refusal


class UeKind(IntEnum):
    """The first seven are the alternatives on the wire, in their order."""

    GNB = 0
    DU = 1
    CU_UP = 2
    NG_ENB = 3
    NG_ENB_DU = 4
    EN_GNB = 5
    ENB = 6
    OTHER = 7
    NODE = 8


NUMBER_BITS = 40
NUMBER_MASK = (1 << NUMBER_BITS) - 1
NO_UE = UeKind.NODE << NUMBER_BITS
# The test network 001/01, with AMF region 2, set 1 and pointer 0.
_PLMN, _AMF = 0x00F110, 0x020040


@portable
def take_ue(at: Cursor) -> int:
    kind = take_enumerated(at, 3, 7)
    if kind >= UeKind.OTHER:
        return UeKind.OTHER.value << NUMBER_BITS | _digest_unknown(at)
    extended = take(at, 1)
    if kind == UeKind.GNB:
        number = _take_gnb(at)
    elif kind <= UeKind.CU_UP:
        has_ran_ue_id = take(at, 1)
        number = take_wide(at, 4)
        skip(at, 64 * has_ran_ue_id)
    elif kind == UeKind.NG_ENB:
        number = _take_ng_enb(at)
    elif kind == UeKind.NG_ENB_DU:
        number = take_wide(at, 4)
    elif kind == UeKind.EN_GNB:
        number = _take_en_gnb(at)
    else:
        number = _take_enb(at)
    skip_additions(at, extended)
    return kind << NUMBER_BITS | number


@portable
def _digest_unknown(at: Cursor) -> int:
    outside = enter(at)
    digest = 0
    while at.position < at.end:
        digest = (digest * 65599 + take(at, 8) + 1) & NUMBER_MASK
    leave(at, outside)
    return digest


@portable
def _take_gnb(at: Cursor) -> int:
    present = take(at, 5)
    amf_id = take_wide(at, 5)
    _skip_core_id(at)
    if present & 16:
        _skip_id_list(at, take(at, 2) + 1)
    if present & 8:
        _skip_id_list(at, take_count(at))
    if present & 4:
        _skip_ran_ue_id(at)
    if present & 2:
        take_wide(at, 4)
    if present & 1:
        _skip_node_id(at, UeKind.GNB)
    return amf_id


@portable
def _take_ng_enb(at: Cursor) -> int:
    present = take(at, 3)
    amf_id = take_wide(at, 5)
    _skip_core_id(at)
    if present & 4:
        take_wide(at, 4)
    if present & 2:
        take_wide(at, 4)
    if present & 1:
        _skip_node_id(at, UeKind.NG_ENB)
    return amf_id


@portable
def _take_en_gnb(at: Cursor) -> int:
    present = take(at, 4)
    x2ap_id = take_aligned(at, 16)
    if present & 8:
        x2ap_id |= take_extensible(at, 16, 0) << 12 & NUMBER_MASK
    _skip_node_id(at, UeKind.ENB)
    if present & 4:
        take_wide(at, 4)
    if present & 2:
        _skip_id_list(at, take_count(at))
    if present & 1:
        _skip_ran_ue_id(at)
    return x2ap_id


@portable
def _take_enb(at: Cursor) -> int:
    present = take(at, 3)
    s1ap_id = take_wide(at, 4)
    _skip_core_id(at)
    if present & 4:
        take_aligned(at, 16)
    if present & 2:
        take_extensible(at, 16, 0)
    if present & 1:
        _skip_node_id(at, UeKind.ENB)
    return s1ap_id


@portable
def _skip_core_id(at: Cursor) -> None:
    """A GUAMI or a GUMMEI: each is a PLMN and 24 bits."""
    extended = take(at, 1)
    take_aligned(at, 48)
    skip_additions(at, extended)


@portable
def _skip_ran_ue_id(at: Cursor) -> None:
    take_aligned(at, 32)
    skip(at, 32)


@portable
def _skip_id_list(at: Cursor, count: int) -> None:
    for _ in range(count):
        extended = take(at, 1)
        take_wide(at, 4)
        skip_additions(at, extended)


@portable
def _skip_node_id(at: Cursor, kind: UeKind) -> None:
    """The global id of a gNB, ng-eNB or eNB: a PLMN, then a choice of bit strings."""
    extended = take(at, 1)
    take_aligned(at, 24)
    choices = 1 if kind == UeKind.GNB else 3 if kind == UeKind.NG_ENB else 2
    choice = take_enumerated(at, choices - 1, choices)
    if choice >= choices:
        skip_open(at)
    elif kind == UeKind.GNB:
        take_aligned(at, 22 + take_index(at, 4, 11))
    else:
        take_aligned(at, (20, 18, 21)[choice] if kind == UeKind.NG_ENB else (20, 28)[choice])
    skip_additions(at, extended)


@portable
def put_ue(at: Cursor, key: int, with_ran_ue_id: bool) -> None:
    """Write an id of the three 5G kinds. The RAN UE id repeats the number, low byte first, as OAI writes it."""
    kind, number = key >> NUMBER_BITS, key & NUMBER_MASK
    require(at, 0 <= kind <= UeKind.CU_UP, Refusal.OUT_OF_RANGE)
    put(at, kind << 1, 5)
    if kind == UeKind.GNB:
        put(at, 4 if with_ran_ue_id else 0, 5)
        put_wide(at, number, 5)
        put(at, 0, 1)
        put_aligned(at, _PLMN << 24 | _AMF, 48)
    else:
        put(at, 1 if with_ran_ue_id else 0, 1)
        put_wide(at, number, 4)
    if with_ran_ue_id:
        for shift in range(0, 64, 8):
            put(at, number >> shift, 8)
