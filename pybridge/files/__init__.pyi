from .destination import TABLE_SUFFIXES as TABLE_SUFFIXES
from .destination import check_destination as check_destination
from .destination import check_suffix as check_suffix
from .reading import read_table as read_table
from .status_codes import mention_of as mention_of
from .status_codes import with_status_codes as with_status_codes
from .whole import written_whole as written_whole
from .writing import write_table as write_table
