"""The pages and the HTTP API. They parse, call the store and render."""
