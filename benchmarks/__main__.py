"""Run the named parts of the benchmark, or all, and print their tables."""

import inspect
import sys
import warnings

import pandas as pd

from benchmarks import alarms, best_peer, efficiency, many_rows, safety, waiting, workflow

PARTS = {
    part.__name__: part
    for part in (
        *(best_peer.hierarchical, best_peer.suite, best_peer.groups, efficiency.examples),
        *(waiting.warm, waiting.compiling, waiting.statistics, waiting.loading),
        *(waiting.startup, waiting.million, workflow.batches, workflow.calls, many_rows.many_rows),
        *(
            safety.hazards,
            safety.rewritten_hazards,
            safety.healthy,
            safety.calibration,
            safety.rewritten_calibration,
            alarms.alarms,
        ),
    )
}

if unknown := set(sys.argv[1:]) - PARTS.keys():
    sys.exit(f"There is no part {', '.join(unknown)}. Choose from {', '.join(PARTS)}.")
warnings.simplefilter("ignore")
for name in sys.argv[1:] or PARTS:
    print(f"\n## {name}\n{inspect.getdoc(PARTS[name]) or ''}\n", flush=True)
    for table in PARTS[name]():
        is_table = isinstance(table, pd.DataFrame)
        print(
            table.to_string(float_format="{:.4g}".format) if is_table else table, "\n", flush=True
        )
