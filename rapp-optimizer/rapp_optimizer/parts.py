"""Builds the rApp's parts and connects them. Nothing here starts."""

from contextlib import suppress
from dataclasses import dataclass

from jamwatch.service.tokens import Tokens
from rapp_optimizer.a1.sender import policy_sender
from rapp_optimizer.data.coverage import CoverageCounter
from rapp_optimizer.data.incidents import Incidents
from rapp_optimizer.data.label_checks import LabelChecker
from rapp_optimizer.data.label_imports import LabelImports
from rapp_optimizer.data.labelling import Labelling
from rapp_optimizer.data.labels import Labels
from rapp_optimizer.data.library import Library
from rapp_optimizer.data.schedules import SchedulePlanner
from rapp_optimizer.data.verdicts import Verdicts
from rapp_optimizer.errors import PeerError
from rapp_optimizer.events.answers import EventAnswers
from rapp_optimizer.events.catalogue import Events
from rapp_optimizer.events.tracker import EventTracker
from rapp_optimizer.fleet.cells import FleetCells
from rapp_optimizer.fleet.directory import CellDirectory
from rapp_optimizer.fleet.link import XappLink
from rapp_optimizer.fleet.lost_incidents import LostIncidents
from rapp_optimizer.fleet.streams import XappStreams
from rapp_optimizer.jobs.comparisons import Comparisons
from rapp_optimizer.jobs.pruning import Pruning
from rapp_optimizer.jobs.queue import JobQueue
from rapp_optimizer.jobs.runner import JobRunner
from rapp_optimizer.on_call.destinations import Destinations
from rapp_optimizer.on_call.silences import Silences
from rapp_optimizer.on_call.watchdog import Watchdog
from rapp_optimizer.peers import Peers
from rapp_optimizer.recording.housekeeping import Housekeeping
from rapp_optimizer.recording.labelled_space import LabelledSpace
from rapp_optimizer.recording.recorder import Recorder
from rapp_optimizer.rollout.model_files import ModelFiles
from rapp_optimizer.rollout.proposals import Proposals
from rapp_optimizer.rollout.pusher import Pusher
from rapp_optimizer.rollout.rollouts import Rollouts
from rapp_optimizer.rollout.scorer import Scorer
from rapp_optimizer.sessions import Sessions
from rapp_optimizer.settings import RappSettings
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder
from rapp_optimizer.summaries.store import SummaryStore

_DAY_S = 86_400
_GIB = 1 << 30


@dataclass(frozen=True)
class Shard:
    link: XappLink
    streams: XappStreams
    recorder: Recorder


class Parts:
    def __init__(self, settings: RappSettings, database: Database, folder: DataFolder, peers: Peers) -> None:
        self.settings = settings
        self.database = database
        self.folder = folder
        self.peers = peers
        self.tokens = Tokens(settings, folder.root)
        self.sessions = Sessions(self.tokens, database)

        self.summaries = SummaryStore(database, folder)
        self.library = Library(settings, database, folder)
        self.labelled_space = LabelledSpace(database, settings.labelled_gib * _GIB)
        self.label_checker = LabelChecker(
            database, self.library, self.labelled_space, self.flush_recordings, settings.max_rows
        )
        self.labels = Labels(database)
        self.label_imports = LabelImports(database, SchedulePlanner(database, self.library, self.label_checker))
        self.incidents = Incidents(database)
        self.verdicts = Verdicts(database, self.incidents, self.library.archive, self.flush_recordings)
        self.labelling = Labelling(database, self.labels, self.label_checker, self.verdicts, self.library.archive)
        self.coverage = CoverageCounter(database, self.library, settings.max_rows)
        self.housekeeping = Housekeeping(
            database, folder, settings.retention_days * _DAY_S, settings.retention_gib * _GIB, self.summaries
        )

        self.shards: list[Shard] = []
        for url, address in zip(settings.xapp_urls, settings.xapp_grpc, strict=True):
            recorder = Recorder(address, database, folder)
            streams = XappStreams(recorder, self.incidents, peers, settings, tls=url.startswith("https:"))
            self.shards.append(Shard(XappLink(url, address, peers, self.incidents), streams, recorder))
        links = [shard.link for shard in self.shards]
        self.directory = CellDirectory(links, database)
        self.cells = FleetCells(links, self.directory, database)
        self.lost_incidents = LostIncidents(links, self.incidents)
        self.watchdog = Watchdog(settings, links, self.cells)
        self.destinations = Destinations(links, self.watchdog)
        self.silences = Silences(links, self.cells)

        self.event_tracker = EventTracker(database, self.library.archive, self.directory)
        self.events = Events(database, self.directory, self.summaries)
        self.event_answers = EventAnswers(self.events, self.incidents, self.verdicts, self.cells)

        self.rollouts = Rollouts(database, links, self.cells)
        self.scorer = Scorer(database, self.library, self.rollouts, self.flush_recordings)
        self.model_files = ModelFiles(folder)
        self.proposals = Proposals(self.rollouts, self.scorer, self.model_files)
        self.pusher = Pusher(database, links, policy_sender(settings, peers), settings.push_again_s)
        self.jobs = JobQueue(database, settings.auto_search_labels, settings.auto_search_quiet_s)
        self.runner = JobRunner(settings, database, self.rollouts, self.scorer, self.flush_recordings)
        self.pruning = Pruning(database, self.model_files, links)
        self.comparisons = Comparisons(database, self.rollouts, self.model_files)

    def share_with_xapps(self) -> None:
        """Bring each xApp's cell details and silences up to date. One that fails gets them when it next answers."""
        for shard in self.shards:
            for store in self.directory, self.silences:
                with suppress(PeerError):
                    store.exchange(shard.link)

    def flush_recordings(self) -> None:
        """Make the last few seconds readable too."""
        for shard in self.shards:
            shard.recorder.flush()
