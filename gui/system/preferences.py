"""Editor preferences, stored between sessions."""

from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

import platformdirs
from pydantic import BaseModel, Field

from cogloom.engine.errors import CogloomError
from cogloom.engine.utils.atomic_write import write_atomically

SCALES = (0.8, 1.0, 1.25, 1.5, 2.0)
_MAX_RECENT_FILES = 8


def get_state_directory() -> Path:
    return platformdirs.user_state_path("cogloom")


class Preferences(BaseModel):
    theme: Literal["light", "dark"] = "light"
    scale: float = Field(default=1.0, ge=SCALES[0], le=SCALES[-1])
    size: tuple[int, int] = (1280, 720)
    minimap: bool = True
    recent: list[Path] = []

    @classmethod
    def load(cls) -> Self:
        with suppress(OSError, ValueError):
            return cls.model_validate_json((get_state_directory() / "editor.json").read_bytes())
        return cls()

    def save(self) -> None:
        # A failure to store preferences must not interrupt editing.
        with suppress(OSError, ValueError, CogloomError):
            get_state_directory().mkdir(parents=True, exist_ok=True)
            write_atomically(get_state_directory() / "editor.json", self.model_dump_json().encode())

    def add_recent_file(self, path: Path) -> None:
        self.recent = list(dict.fromkeys([path, *Preferences.load().recent]))[:_MAX_RECENT_FILES]
        self.save()
