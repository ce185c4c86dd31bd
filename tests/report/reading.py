"""What a reader sees in a plot or a page."""

import base64
from html.parser import HTMLParser
from xml.etree import ElementTree


def texts(ax):
    return [text.get_text() for text in ax.texts]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def steps(ax):
    return [line for line in ax.lines if line.get_drawstyle() == "steps-post"]


def height(line, times):
    """Of a step function, at each time."""
    x, y = line.get_xydata().T
    return y[x.searchsorted(times, side="right") - 1]


def points(ax):
    """The x and y of each set of markers."""
    return [line.get_xydata().T for line in ax.lines if line.get_linestyle() == "None"]


class Page(HTMLParser):
    """A page's tags, text by section, table rows, code, and the words in each picture."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.sections, self.rows, self.pictures = set(), {"": ""}, [], []
        self.code, self._open, self._section = "", None, ""
        self.source = path.read_text(encoding="utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self._open = tag
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")
        elif tag == "img":
            drawing = base64.b64decode(dict(attributes)["src"].split(",")[1])
            found = ElementTree.fromstring(drawing).iter("{http://www.w3.org/2000/svg}text")
            self.pictures.append([text.text for text in found])

    def handle_endtag(self, tag):
        self._open = None

    def handle_data(self, data):
        if self._open == "h2":
            self._section = data
            self.sections[data] = ""
        self.sections[self._section] += data + " "
        if self._open in ("td", "th"):
            self.rows[-1][-1] += data
        elif self._open == "code":
            self.code += data

    def row(self, first):
        return next(row[1:] for row in self.rows if row[0] == first)

    @property
    def words(self):
        return " ".join([*self.sections.values(), *(w for each in self.pictures for w in each)])
