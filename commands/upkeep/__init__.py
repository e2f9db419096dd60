"""This package finds what needs a judgement, such as a contradiction. The caller judges.

Start at `worklist.py`.
"""
