"""Run the stages, hold the record, decide triage."""
