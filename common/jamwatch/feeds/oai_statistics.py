"""OAI's MAC statistics: the gNB's log as it grows, and nrMAC_stats.log, which holds one snapshot at a time.

The log lists every UE under a line `Frame.Slot F.S`, every 128 frames, and ends the list with an empty line. Unless
that line has a time stamp, the frame numbers are the clock. A snapshot has no clock, and older versions write it over
the last without truncating, so what follows its list may be stale.
"""

import re
from math import isnan, nan

from jamwatch.feeds.lines import LineParser, stamp_s
from jamwatch.feeds.oai_block import HEADER, Block
from jamwatch.feeds.reports import NO_CELL
from jamwatch.feeds.rounds import Rounds

LOG_PERIOD_S, SNAPSHOT_PERIOD_S = 1.28, 1.0
# Docker's own log files hold each line as a JSON string, with its end escaped.
FRAME = re.compile(r"Frame\.Slot (\d{1,4})\.\d{1,3}(?:\W{0,9}$|\\[rn])", re.MULTILINE)
_FRAME_S, _FRAMES = 0.01, 1024
_CELL = re.compile(r"=== Cell (\d\d?) ===")
_FURTHER_LINE = re.compile(r"UE ([0-9a-fA-F]{1,4}): ")
_STATISTICS = re.compile(r"sch_|bytes|BLER|meas\)|PCMAX|goodput|NPRB|PMI")
_SWITCHED_OFF = "periodical UE stats deactivated"
_REMEMBERED_S = 10.0


class OaiStatistics(LineParser):
    """Give it either the log, with `feed`, or snapshots. Snapshots joined in one text are a second apart.

    `is_switched_off` says that the gNB has announced the end of the statistics in its log.
    """

    def __init__(self) -> None:
        super().__init__()
        self.is_switched_off = False
        self._rounds = Rounds(SNAPSHOT_PERIOD_S)
        self._cell = NO_CELL
        self._block: Block | None = None
        self._last_blocks: dict[tuple[int, int], Block] = {}
        self._forgot_s = 0.0
        # The last Frame.Slot line: its frame, its time, and the time that the radio had run for.
        self._frame: int | None = None
        self._frame_s = self._radio_s = 0.0
        # Without such lines, the latest time stamp, and where we are in a snapshot.
        self._stamp_s = nan
        self._is_past_list = self._is_stale = False

    def snapshot(self, text: bytes, written_s: float, arrival_s: float = nan) -> None:
        """All of nrMAC_stats.log, once for each time that it is written. Its reports get this time."""
        self._rounds.start(written_s)
        self._cell, self._line_number = NO_CELL, 0
        # Versions that name their cells also truncate the file. In the others, the first empty line ends the list.
        lists = text if text.startswith(b"=== Cell") else (b"\n" + text).partition(b"\n\n")[0][1:]
        self._is_past_list = self._is_stale = False
        self.feed(lists, arrival_s)
        self.finish()
        if not self._rounds.has_ues():
            self._heard_s[self._cell] = written_s

    def finish(self) -> None:
        self._read_last_line()
        if self._block and not self._block.has_link("ul"):
            self._block = None
        self._close_block()

    def _read(self, line: str) -> None:
        further = _FURTHER_LINE.search(line)
        if further and self._block and further[1] == self._block.key:
            self._block.read(line[further.end() :])
        elif header := HEADER.search(line):
            self._close_block()
            if not self._is_stale:
                self._note_stamp(line[: header.start()])
                self._block, self._is_past_list = Block.opened_by(header), False
        elif frame := FRAME.search(line):
            self._close_block()
            self._start_frame(int(frame[1]), stamp_s(line[: frame.start()]))
        elif _is_empty(line):
            self._close_block()
            self._is_past_list, self._is_stale = self._frame is None, False
            self._note_stamp(line)
        elif cell := _CELL.search(line):
            self._close_block()
            self._cell = int(cell[1])
        elif self._is_past_list and _STATISTICS.search(line):
            self._is_stale = True
        elif further and "ulsch_rounds" in line and self._last_blocks:
            self._fault("has statistics of a UE whose first line is missing")
        elif _SWITCHED_OFF in line:
            self.is_switched_off = True

    def _note_stamp(self, prefix: str) -> None:
        if self._frame is None and not isnan(time_s := stamp_s(prefix)):
            self._stamp_s = time_s

    def _start_frame(self, frame: int, stamped_s: float) -> None:
        if self._frame is None:
            step_s = LOG_PERIOD_S * bool(self._last_blocks)
            self._frame_s = self._radio_s = self._rounds.time_s
        else:
            step_s = (frame - self._frame) % _FRAMES * _FRAME_S
        time_s = self._frame_s + step_s if isnan(stamped_s) else stamped_s
        # Frame numbers come round again, so only a stamp can show a longer gap.
        self._radio_s += time_s - self._frame_s if time_s - self._frame_s > _FRAMES * _FRAME_S else step_s
        self._frame, self._frame_s, self._stamp_s = frame, time_s, nan
        self._is_past_list = self._is_stale = self.is_switched_off = False
        self._rounds.period_s = LOG_PERIOD_S
        self._rounds.start(time_s)
        self._heard_s[self._cell] = time_s

    def _close_block(self) -> None:
        block, self._block = self._block, None
        if block is None:
            return
        if not (block.has_link("dl") or block.has_link("ul")):
            self._fault(f"ends the statistics of UE {block.rnti:04x} before their HARQ rounds")
            return
        ue, time_s = (self._cell, block.rnti), self._rounds.time_of(self._cell, block.rnti, self._stamp_s)
        block.radio_s, self._stamp_s = self._radio_s + (time_s - self._frame_s), nan
        self._forget_departed(block.radio_s)
        self._add(time_s, *ue, block.sample(self._last_blocks.get(ue), is_snapshot=self._frame is None))
        self._last_blocks[ue] = block

    def _forget_departed(self, radio_s: float) -> None:
        if abs(radio_s - self._forgot_s) > _REMEMBERED_S:
            blocks, self._forgot_s = self._last_blocks.items(), radio_s
            self._last_blocks = {ue: block for ue, block in blocks if abs(radio_s - block.radio_s) <= _REMEMBERED_S}


def _is_empty(line: str) -> bool:
    """A collector stamps empty lines too."""
    return not line.strip("0123456789-:.,+TZ[] \t")
