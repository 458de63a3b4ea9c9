"""Reading the runs of an `.info` index, whose data files show which tool wrote it."""

import re

from dredes_analysis.importers.files import File
from dredes_analysis.importers.loggers import ioh_logs
from dredes_analysis.importers.loggers.coco import COMMENT, read_coco
from dredes_analysis.importers.loggers.indexes import data_file
from dredes_analysis.importers.loggers.info import read_blocks
from dredes_analysis.importers.loggers.ioh_legacy import read_ioh_legacy
from dredes_analysis.importers.loggers.logs import Log
from dredes_analysis.importers.reading import Reading


def read_info(reading: Reading) -> None:
    text = reading.file.text()
    if re.search(r"\bindicator\s*=", text):
        return reading.skip("COCO's bi-objective data, whose runs have no single best value")
    if not text.strip():
        return reading.skip("empty")
    if not re.search(r"\b(funcId|DIM|algId|suite)\s*=|\.dat\s*,", text, re.IGNORECASE):
        return reading.skip("not a COCO or IOHprofiler index")
    for path, block in read_blocks(reading.file, text).items():
        if not (data := data_file(reading, path)):
            continue
        if _is_from_coco(data):
            read_coco(reading, Log(data, COMMENT), block)
        else:
            read_ioh_legacy(reading, Log(data, ioh_logs.HEADER), block)


def _is_from_coco(data: File) -> bool:
    return re.match(rb"\W*?%", data.read()) is not None
