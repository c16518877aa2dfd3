"""The stick: writing its image, and reading its logs (docs/lab.md)."""

from pmuvet.image.signing import Signer
from pmuvet.image.write import FORMATS, write_image

__all__ = ["FORMATS", "Signer", "write_image"]
