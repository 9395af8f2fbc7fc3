"""Local models on llama.cpp: converting published weights to GGUF, and serving a GGUF from a child process."""
