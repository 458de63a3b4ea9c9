from .recorder import Recorder as Recorder
from .trace import Trace as Trace
