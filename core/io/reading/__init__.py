"""Tables as people save them: from the bytes of a file to a profile and coded cells."""
