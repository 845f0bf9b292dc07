from .data import load_dataset as load_dataset
from .features import BackboneFeatures as BackboneFeatures
from .features import PaperFeatures as PaperFeatures
from .notes import Note as Note
from .progress import show_progress as show_progress
from .table import AttributeTable as AttributeTable
