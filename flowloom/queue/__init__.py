"""Hands runs to `flowloom worker` processes through Procrastinate, and brings back what they have to show."""
