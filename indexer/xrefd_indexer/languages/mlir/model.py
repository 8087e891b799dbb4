"""What the facts of an .mlir file hold.

Everything but an attribute is bound within the file as it is scanned. Its context is its sigil, the number of the
region that declares it, and whatever follows the first word of its name: `%x.1` in region 4 is `x` with `%4 .1`.
An attribute is its last word, and its context is `ATTRIBUTE` and what comes before: `tf.device` is `device`, `=tf.`.
"""

MLIR = "mlir"
ATTRIBUTE = "="
UNDECLARED = "?"  # in place of a region's number
