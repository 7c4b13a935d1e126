"""Copy text, and say only what is known to have happened."""

import os
import subprocess

from .pane import Host

_PATIENCE_SECONDS = 2


def copy(host: Host, text: str, what: str) -> None:
    if "TMUX" not in os.environ:
        host.copy_to_clipboard(text)
        host.say(f"Sent {what} to the clipboard (the terminal must allow OSC 52).")
        return
    # By default tmux drops a program's OSC 52, but sends its own.
    try:
        subprocess.run(
            ["tmux", "load-buffer", "-w", "-"],
            input=text.encode(),
            capture_output=True,
            timeout=_PATIENCE_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        host.copy_to_clipboard(text)
        host.say("tmux drops the copy, unless you run: tmux set -s set-clipboard on", error=True)
    else:
        host.say(f"Put {what} into tmux's buffer, and the clipboard if OSC 52 is allowed.")
