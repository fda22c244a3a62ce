"""What some messages of an xApp's report stream hold."""

from jamwatch.api import xapp_pb2
from jamwatch.api.conversions import Batch, batch_from_message, join_batches
from jamwatch.summaries import Summaries, merge
from rapp_optimizer.recording.gaps import Advance


class StreamContents:
    """A lead-in was counted and summarised when the xApp withheld it, so now it is only recorded."""

    def __init__(self) -> None:
        self.advances: list[Advance] = []
        self._live: list[Batch] = []
        self._lead_ins: list[Batch] = []
        self._withheld: list[Summaries] = []

    def add(self, message: xapp_pb2.ReportBatch) -> None:
        """Raises InputError, and adds nothing, if the message is malformed."""
        place = message.run_id, message.first_row, message.dropped_indications
        if message.HasField("withheld"):
            withheld = message.withheld
            self._withheld.append(Summaries.from_bytes(withheld.summaries))
            self.advances.append(Advance(*place, withheld.rows, withheld.start_s, withheld.end_s, is_withheld=True))
        elif len(batch := batch_from_message(message)) and message.is_lead_in:
            self._lead_ins.append(batch)
        elif len(batch):
            self._live.append(batch)
            span_s = float(batch.time_s.min()), float(batch.time_s.max())
            self.advances.append(Advance(*place, len(batch), *span_s, is_withheld=False))

    def joined(self) -> tuple[Batch | None, Summaries]:
        """The reports to record, if any, and the summaries to add."""
        live = [join_batches(self._live)] if self._live else []
        summaries = merge([*self._withheld, *(batch.summaries() for batch in live)])
        if self._lead_ins:
            return join_batches([*self._lead_ins, *live]), summaries
        return next(iter(live), None), summaries
