"""A recording, with all the ways to read it."""

from pathlib import Path

from debug_mcp_daemon.recording.exceptions import Exceptions
from debug_mcp_daemon.recording.objects import Objects
from debug_mcp_daemon.recording.showing import Showing
from debug_mcp_daemon.recording.sightings import Sightings
from debug_mcp_daemon.recording.timeline import Timeline


class Past:
    def __init__(self, folder: Path) -> None:
        self.timeline = Timeline(folder)
        self.sightings = Sightings(self.timeline)
        self.objects = Objects(self.sightings)
        self.showing = Showing(self.sightings, self.objects)
        self.exceptions = Exceptions(self.sightings, self.showing)
