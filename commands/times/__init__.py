"""This package is the one grammar of time, for options, files and pages.

Start at `parsing.py`. docs/reference/time.md lists the forms.
"""

from .parsing import parse_time
from .validity import parse_end, parse_start, parse_validity, spelled_as_end

__all__ = ["parse_end", "parse_start", "parse_time", "parse_validity", "spelled_as_end"]
