"""`python -m ricecount.pipeline.studies MODULE [ARGUMENT...]`, in a study's folder."""

import sys

from ricecount.pipeline.__main__ import main

main(f"studies.{sys.argv[1]}", *sys.argv[2:])
