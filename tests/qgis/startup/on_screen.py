"""For the scripts that run inside the desktop."""

import faulthandler
import json
import os
import traceback

from qgis.PyQt.QtCore import QEventLoop, QTimer

PATIENCE_SECONDS = 120


def wait_for(signal):
    loop = QEventLoop()
    signal.connect(loop.quit)
    loop.exec()
    signal.disconnect(loop.quit)


def pause(seconds):
    loop = QEventLoop()
    QTimer.singleShot(int(1000 * seconds), loop.quit)
    loop.exec()


def start(session):
    """Run it once the desktop is up, print its result as one line of JSON, and quit."""

    def main():
        faulthandler.enable(1)
        faulthandler.dump_traceback_later(PATIENCE_SECONDS, exit=True, file=1)
        try:
            report = json.dumps(session())
        except Exception:
            report = traceback.format_exc()
        # The desktop redirects Python's own streams, and would ask whether to save the project.
        os.write(1, f"\n{report}".encode())
        os._exit(0)

    QTimer.singleShot(0, main)
