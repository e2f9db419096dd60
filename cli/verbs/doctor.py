"""The `doctor` verb."""

import click

from ...commands.bootstrap import open_workspace
from ..invocation import Invocation, Verb
from ..terminal import print_json, print_lines


@click.command(cls=Verb)
@click.pass_obj
def doctor(invocation: Invocation) -> int:
    """Check the store, the model and the hosts; exit 1 if anything needs mending.

    It changes nothing, and prints a command for each finding.
    """
    # Not at the top: `--help`, and the search for any later verb, import this module.
    from ..doctor import diagnose
    from ..text.doctor import diagnosed

    result = diagnose(open_workspace(channel="cli", default_dataset=invocation.dataset))
    if invocation.json:
        print_json(result)
    else:
        print_lines(diagnosed(result))
    return 0 if result.ok else 1


VERBS = (doctor,)
