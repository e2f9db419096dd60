"""This package shows the memory in a browser. Its pages are the scripts in `static/`.

Start at `server.py` for the dashboard, and at `view.py` for the single file of `view`.
"""
