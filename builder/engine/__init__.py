"""Runs a checked flow on LangGraph, keeping every output in the step journal."""
