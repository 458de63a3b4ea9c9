"""The files that COCO, IOHprofiler and pycma write."""
