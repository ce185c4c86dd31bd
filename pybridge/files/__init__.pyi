from .whole import written_whole as written_whole
