"""How unlike normal references a picture is, and which enrolled examples it is nearest to."""
