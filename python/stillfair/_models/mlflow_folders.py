"""Finds an MLflow model, in a folder or at an address, and reads its files without running them."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from stillfair._core import InputError
from stillfair._text import printable, quoted

MANIFEST = "MLmodel"
_LARGEST = 2**31
# A download, an import or a file browser adds these, and they are no part of the model.
_ADDED = frozenset(("registered_model_meta", "__pycache__", ".DS_Store"))


@dataclass(frozen=True)
class MlflowModel:
    """It is opened from these bytes alone, so that its hash is of what ran, on any machine."""

    name: str
    # By their paths in the folder.
    files: dict[str, bytes]

    @property
    def sha256(self) -> str:
        """Of the listing that sha256sum prints for its files, in the order of their paths."""
        listing = "".join(
            f"{hashlib.sha256(data).hexdigest()}  {path}\n"
            for path, data in sorted(self.files.items())
        )
        return hashlib.sha256(os.fsencode(listing)).hexdigest()


def mlflow_model(given: Any) -> MlflowModel | None:
    """None if it names neither a folder nor an address in MLflow."""
    if isinstance(given, str) and given.startswith(("models:/", "runs:/")):
        with TemporaryDirectory() as scratch:
            return _read(given, _downloaded(given, scratch))
    folder = _folder(given)
    return None if folder is None else _read(os.fspath(given), folder)


def require_outside(models: Iterable[Any], outputs: Iterable[Path]) -> None:
    folders = [folder.resolve() for folder in map(_folder, models) if folder]
    for output in outputs:
        if any(map(Path(os.path.realpath(output)).is_relative_to, folders)):
            raise InputError(
                f"{quoted(str(output))} is in a model's folder, and writing it would change that "
                "model's hash. Choose another place."
            )


def _folder(given: Any) -> Path | None:
    if not isinstance(given, str | os.PathLike):
        return None
    path, text = Path(given), os.fspath(given)
    is_path = not isinstance(given, str) or "/" in text
    if is_path and path.name == MANIFEST and os.path.isfile(path):
        return path.parent
    # A column such as v1.2 may share its name with some other folder.
    if (is_path and os.path.isdir(path)) or ("." in text and os.path.isfile(path / MANIFEST)):
        return path
    return None


def _downloaded(address: str, scratch: str) -> Path:
    try:
        from mlflow.artifacts import download_artifacts
    except ModuleNotFoundError as error:
        raise InputError(
            f"Fetching {quoted(address)} needs MLflow. Install 'stillfair[mlflow]'."
        ) from error
    try:
        return Path(download_artifacts(address, dst_path=scratch))
    except Exception as error:  # Each store has errors of its own.
        cause = printable(str(error).strip().partition("\n")[0][:300].rstrip("."))
        raise InputError(
            f"MLflow cannot fetch {quoted(address)}: {cause}. MLFLOW_TRACKING_URI and "
            "MLFLOW_REGISTRY_URI say where it looks."
        ) from error


def _read(name: str, folder: Path) -> MlflowModel:
    if not os.path.isfile(folder / MANIFEST):
        raise InputError(
            f"{quoted(name)} is no MLflow model, since it has no file {MANIFEST}. Give the folder "
            "that has one, or a model's file."
        )
    try:
        paths = list(_files_in(folder))
        if sum(path.stat().st_size for path in paths) > _LARGEST:
            raise InputError(f"The MLflow model {quoted(name)} is larger than the limit of 2 GiB.")
        return MlflowModel(name, {p.relative_to(folder).as_posix(): p.read_bytes() for p in paths})
    except OSError as error:
        raise InputError(f"Cannot read {quoted(str(error.filename))}: {error.strerror}.") from error


def _files_in(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name in _ADDED:
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from _files_in(path)
        else:
            raise InputError(
                f"{quoted(str(path))} is not a file or a real folder, so the model cannot be "
                "hashed. Copy what it stands for into its place."
            )
