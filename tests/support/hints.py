"""The hints for a prompt, with no hook around them."""

from mnemolog.commands.hints.hint_log import HINTS_MAX
from mnemolog.commands.hints.prompt_hints import prompt_hints


def hints(call, prompt):
    return prompt_hints(call, prompt, [*{call.dataset().name, "user"}]).hints[:HINTS_MAX]
