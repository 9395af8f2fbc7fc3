"""The sizes past which Flowloom refuses, in one place."""

MB = 1_000_000

FLOW_FILE_BYTES = 5 * MB
STEPS = 2_000
NESTING = 20
MESSAGE_BYTES = 1 * MB
ITEMS = 10_000
ROUNDS = 1_000
OUTPUT_BYTES = 10 * MB
UPLOAD_BYTES = 50 * MB
MODEL_CALLS = 500
"""The default cap for one run; a flow sets its own with `max_model_calls`."""
