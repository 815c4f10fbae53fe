"""Tables in files, as sources of labelled rows. ``source.read_source`` is the way in."""
