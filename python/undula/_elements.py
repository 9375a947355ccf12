"""A class for each element and each loss, made from its table. `_stubs` declares them."""

from undula._element import class_of
from undula._parameters import BLANKS

_classes = {made.__name__: made for made in map(class_of, BLANKS.values())}
globals().update(_classes)
__all__ = list(_classes)
