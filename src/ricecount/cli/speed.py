import ricecount
from ricecount.cli.options import Model


def speed(model: Model = ricecount.DEFAULT_MODEL) -> None:
    """Time a model on this machine with each installed runtime, in frames a second."""
    from ricecount.cli.printing import print_table
    from ricecount.cores import usable_cores
    from ricecount.evaluation.speed import time_runtimes
    from ricecount.locate import find_bundle

    bundle = find_bundle(model)
    print_table([{name.replace("_", " "): cell for name, cell in row.items()} for row in time_runtimes(bundle)])
    print(f"{bundle.label} on {usable_cores()} cores, with pictures 640 and 256 pixels square.")
