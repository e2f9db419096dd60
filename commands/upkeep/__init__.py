"""Finds what needs a judgement, such as a contradiction or a stale summary. The caller judges.

Start at `worklist.py`.
"""
