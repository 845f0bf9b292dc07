"""The attribute table: which class has which attribute, read from whatever form it comes in."""

from .table import AttributeTable

__all__ = ["AttributeTable"]
