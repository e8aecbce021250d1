"""Write one JSON object a line."""

from typing import IO

from hvtag.fields import to_json, utf8
from hvtag.writing.parts import Block, Part, Parts


class JsonlWriter:
    def encode(self, block: Block) -> bytes:
        names = [column.name for column in block.columns]
        added = zip(*(block.added_values(column) for column in block.columns), strict=True)
        lines = (
            to_json(carried | dict(zip(names, values, strict=True))) + "\n"
            for carried, values in zip(block.carried(), added, strict=True)
        )
        text = "".join(lines)
        # JSON allows these raw, but many readers would take them for line ends.
        for separator in "\x85\u2028\u2029":
            text = text.replace(separator, f"\\u{ord(separator):04x}")
        return utf8(text)

    def join(self, parts: Parts, file: IO[bytes]) -> None:
        for part in parts():
            self.append(part, file)

    def append(self, part: Part, file: IO[bytes]) -> None:
        for lines in part.contents():
            file.write(lines)
