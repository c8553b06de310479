"""HTML reports and PNG maps. page.py says how a report is made."""

from .basemap import Basemap, Map, Place
from .page import Reported, render_finding, write_report

__all__ = ["Basemap", "Map", "Place", "Reported", "render_finding", "write_report"]
