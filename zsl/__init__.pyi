from .notes import Note as Note
from .progress import show_progress as show_progress
from .table import AttributeTable as AttributeTable
