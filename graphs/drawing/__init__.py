"""Pictures of networks, in the manner of Figure 2 in Lampert et al. (2009)."""

from graphs.drawing.dot import to_dot
from graphs.drawing.figure import draw, to_svg

__all__ = ["draw", "to_dot", "to_svg"]
