from .peers import PEERS as PEERS
from .result import Comparison as Comparison
from .result import Verification as Verification
from .verifying import verify as verify
