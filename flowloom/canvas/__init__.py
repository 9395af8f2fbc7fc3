"""The canvas. Python describes the flow and applies every gesture; the TypeScript in frontend/ only draws."""
