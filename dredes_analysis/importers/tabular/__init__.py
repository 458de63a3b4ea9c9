"""Tables of results, whatever their format and shape. Start with reader.py."""
