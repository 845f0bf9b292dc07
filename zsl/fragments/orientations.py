"""The per-pixel loops behind gradient maps."""

import numpy as np

from zsl.compiled import compiled


@compiled()
def strongest_gradients(planes: np.ndarray) -> np.ndarray:
    """(3, images, 1, rows, columns): the strongest plane's squared gradient, and the sine and cosine parts of it.

    ``planes`` is (images, planes, rows, columns). Angles are doubled, so that opposite directions are one
    orientation, and planes that tie are added, so that mirroring is exact.
    """
    count, depth, rows, columns = planes.shape
    out = np.zeros((3, count, 1, rows, columns), np.float32)
    across = np.empty(columns, np.float32)
    half = np.float32(0.5)
    for n, y, plane in np.ndindex(count, rows, depth):
        above, line, below = (
            planes[n, plane, max(y - 1, 0)],
            planes[n, plane, y],
            planes[n, plane, min(y + 1, rows - 1)],
        )
        step = half if 0 < y < rows - 1 else np.float32(1)
        across[0], across[-1] = line[1] - line[0], line[-1] - line[-2]
        for x in range(columns - 2):
            across[x + 1] = half * (line[x + 2] - line[x])
        energies, sines, cosines = out[0, n, 0, y], out[1, n, 0, y], out[2, n, 0, y]
        for x in range(columns):
            dx, dy = across[x], step * (below[x] - above[x])
            energy = dx * dx + dy * dy
            old, new = np.float32(energy <= energies[x]), np.float32(energy >= energies[x])
            sines[x] = old * sines[x] + new * (dx * dy + dx * dy)
            cosines[x] = old * cosines[x] + new * (dx * dx - dy * dy)
            energies[x] = max(energy, energies[x])
    return out


@compiled()
def share_out(angles: np.ndarray, strengths: np.ndarray, bins: int) -> np.ndarray:
    """(images, bins, rows, columns): each pixel's strength, shared between the two bins nearest its angle."""
    count, _, rows, columns = angles.shape
    out = np.empty((count, bins, rows * columns), np.float32)
    turn, per_radian = np.float32(bins), np.float32(bins / (2 * np.pi))
    for n, slot in np.ndindex(count, bins):
        angle, strength, shares = angles[n].ravel(), strengths[n].ravel(), out[n, slot]
        centre = np.float32(slot if 2 * slot < bins else slot - bins)
        for at in range(len(shares)):
            away = abs(angle[at] * per_radian - centre)
            shares[at] = max(np.float32(1) - min(away, turn - away), np.float32(0)) * strength[at]
    return out.reshape(count, bins, rows, columns)
