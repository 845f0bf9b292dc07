from .dataset import Dataset as Dataset
from .dataset import load_dataset as load_dataset
from .downloads import fetch as fetch
from .rows import Rows as Rows
from .unlabelled import read_unlabelled as read_unlabelled
from .writing import atomic_path as atomic_path
from .writing import write_csv as write_csv
