"""The debugger: the list of runs, one run step by step, and the Last run panel."""
