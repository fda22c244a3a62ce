"""The equations of section III-A of the paper, each on one sample. `paper` and `live` both call them."""

from jamwatch.compiled import compiled

# One bit per detector, and one per mask.
BASELINE, COUNT, ABRUPT = 1, 2, 4
UNION, WEIGHTED, HYBRID = 1, 2, 4
MASK_BITS = {"union": UNION, "weighted": WEIGHTED, "hybrid": HYBRID}

MAD_PER_SIGMA = 0.6745
COUNT_SIGMAS = 3.0
# A vote that equals its threshold must pass, but in binary 0.1 + 0.7 is slightly under 0.8.
_VOTE_SLACK = 1e-9


@compiled
def modified_z(deviation: float, mad: float) -> float:
    """z = 0.6745 * deviation / MAD."""
    return MAD_PER_SIGMA * deviation / mad


@compiled
def count_stepped(step: float, count_sigma: float, count_threshold: float) -> bool:
    """Whether a step of the RSRP count exceeds both three sigmas of the count and the fixed threshold."""
    return step > max(COUNT_SIGMAS * count_sigma, count_threshold)


@compiled
def is_abrupt(step: float, dynamic_range: float, abrupt_fraction: float) -> bool:
    """Whether a step exceeds T = (max - min) * p_c."""
    return step > dynamic_range * abrupt_fraction


@compiled
def vote(detectors: int, weight_baseline: float, weight_count: float, weight_abrupt: float) -> float:
    """V = w_b * b + w_c * c + w_a * a."""
    return (
        weight_baseline * (detectors & BASELINE != 0)
        + weight_count * (detectors & COUNT != 0)
        + weight_abrupt * (detectors & ABRUPT != 0)
    )


@compiled
def masks(detectors: int, confidence: float, theta: float) -> int:
    """The bits of the masks that flag: any detector; V >= theta; c or (b and V >= 0.5) or (a and V >= 0.6)."""
    confidence += _VOTE_SLACK
    hybrid = (
        detectors & COUNT != 0
        or (detectors & BASELINE != 0 and confidence >= 0.5)
        or (detectors & ABRUPT != 0 and confidence >= 0.6)
    )
    return UNION * (detectors != 0) + WEIGHTED * (confidence >= theta) + HYBRID * hybrid
