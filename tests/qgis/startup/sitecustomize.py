"""Makes QGIS's Python overlook the packages named in MDL_TEST_WITHOUT, so that one QGIS can stand for a stock one."""

import os
import sys
import sysconfig

ABSENT = os.environ.get("MDL_TEST_WITHOUT", "").split(",")
SITE = sysconfig.get_path("purelib")


class Overlooking:
    def __init__(self, finder):
        self.finder = finder

    def find_spec(self, name, target=None):
        return None if name in ABSENT else self.finder.find_spec(name, target)


def finder_for(path):
    if path != SITE:
        raise ImportError
    return Overlooking(sys.path_hooks[-1](path))


sys.path_hooks.insert(0, finder_for)
sys.path_importer_cache.pop(SITE, None)
