"""Tools: functions that an agent or a tool step can call."""
