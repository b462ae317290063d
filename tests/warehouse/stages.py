"""Stages are folders. PUT and GET only tell the driver where: it copies the files itself."""

import csv
import gzip
import re
from pathlib import Path
from typing import Any

from tests.warehouse import errors
from tests.warehouse.messages import Json
from tests.warehouse.parsing import name_parts
from tests.warehouse.results import Result, StatementType


class Stages:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.create("~")

    def create(self, name: str) -> None:
        self._folder(name).mkdir(parents=True, exist_ok=True)

    def put(self, source: str, location: str, options: str) -> Result:
        folder = self._existing(location)
        folder.mkdir(parents=True, exist_ok=True)
        settings = dict(re.findall(r"(\w+) ?= ?'?(\w+)", options.lower()))
        details = {
            "command": "UPLOAD",
            "src_locations": [source],
            "autoCompress": settings.get("auto_compress") != "false",
            "overwrite": settings.get("overwrite") == "true",
            "sourceCompression": settings.get("source_compression", "auto_detect"),
        }
        return _transfer(StatementType.PUT, folder, details)

    def get(self, location: str, destination: str) -> Result:
        files = self._files(location)
        details = {
            "command": "DOWNLOAD",
            "src_locations": [file.name for file in files],
            "localLocation": destination,
        }
        return _transfer(StatementType.GET, files[0].parent if files else self._root, details)

    def listing(self, location: str) -> Result:
        rows = [(str(f.relative_to(self._root)).lower(), f.stat().st_size) for f in self._files(location)]
        return Result.of(StatementType.LIST, ["name", "size"], rows)

    def bindings(self, location: str) -> dict[str, Any]:
        """The array binds that a driver uploaded as CSV, in the form of a request's `bindings`."""
        rows: list[list[str]] = []
        for file in self._files(location):
            with gzip.open(file, "rt", newline="") as lines:
                rows += csv.reader(lines)
        return {
            str(number): {"type": "TEXT", "value": [value or None for value in values]}
            for number, values in enumerate(zip(*rows, strict=True), 1)
        }

    def _files(self, location: str) -> list[Path]:
        path = self._existing(location)
        return [path] if path.is_file() else sorted(file for file in path.glob("*") if file.is_file())

    def _existing(self, location: str) -> Path:
        stage, _, path = location.removeprefix("@").partition("/")
        if not self._folder(stage).is_dir() or ".." in path:
            raise errors.missing_object(stage.upper())
        return self._folder(stage) / path.lstrip("/")

    def _folder(self, stage: str) -> Path:
        return self._root / re.sub(r"\W", "_", (name_parts(stage) or ["~"])[-1])


def _transfer(kind: StatementType, folder: Path, details: Json) -> Result:
    stage = {"locationType": "LOCAL_FS", "location": f"{folder}/", "path": "", "creds": {}}
    result = Result.status(kind)
    result.transfer = details | {"parallel": 1, "threshold": 209_715_200, "stageInfo": stage}
    return result
