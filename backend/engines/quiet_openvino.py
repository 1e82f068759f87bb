"""OpenVINO without its analytics. Import it from here and nowhere else.

`import openvino` also imports its model converter, which reports usage over the network. The
package does without the converter when that import fails, so it is made to fail.
"""

import sys

_CONVERTER = "openvino.tools.ovc"
_blocked = sys.modules.setdefault(_CONVERTER, None) is None  # type: ignore[arg-type]
try:
    import openvino
finally:
    if _blocked:
        del sys.modules[_CONVERTER]

__all__ = ["openvino"]
