"""`bin/tensorberg sql` at a terminal."""

import contextlib
import os
import pty
import select

from deploy.processes import ROOT, Process, environment

PROMPT = "tensorberg> "


def test_the_prompt_takes_statements_over_lines_and_outlives_an_error(tmp_path):
    keyboard, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    process = Process([ROOT / "bin/tensorberg", "sql"], tmp_path, environment(TERM="dumb"), **streams)

    def shown_before(text):
        shown = bytearray()

        def arrived():
            while select.select([keyboard], [], [], 0)[0]:
                shown.extend(os.read(keyboard, 4096))
            return text.encode() in shown

        process.wait_for(arrived)
        return shown.decode()

    def enter(line, prompt=PROMPT):
        os.write(keyboard, f"{line}\n".encode())
        return shown_before(prompt)

    with contextlib.closing(process), open(keyboard, "rb"), open(terminal, "rb"):
        shown_before(PROMPT)
        enter("SELECT concat('a;', tensor_distance(array(0, 3),", "  > ")
        assert "a;5.0!" in enter("array(4, 0)), '!') AS d;")
        assert "Error: [TABLE_OR_VIEW_NOT_FOUND]" in enter("SELECT * FROM missing;")
        assert "|42 " in enter("SELECT 6 * 7 AS n;")
        os.write(keyboard, b"exit\n")
        assert process.popen.wait(60) == 0
