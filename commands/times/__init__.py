"""The one grammar of time, for options, files and pages: see docs/reference/time.md."""

from .parsing import parse_time
from .validity import parse_end, parse_start, parse_validity, spelled_as_end

__all__ = ["parse_end", "parse_start", "parse_time", "parse_validity", "spelled_as_end"]
