"""Fields and records in HDF5 files. docs/files.md has the format."""

from __future__ import annotations

from os import fspath
from typing import Literal, TypeAlias

from undula import _core
from undula._core import InputError, Output
from undula._field import Field, require_field
from undula._values import FilePath, choose

Compression: TypeAlias = Literal["none", "gzip"]


def is_gzip(compression: Compression) -> bool:
    return choose("compression", compression, ("none", "gzip")) == 1


def read_field(path: FilePath, name: str | None = None) -> Field:
    """All of a record of a result file, with its coordinates. A single record needs no name."""
    quantity = None if name is None else _core.quantity_in(fspath(path), str(name))
    if name is None or quantity is None:
        names = _core.records_in(fspath(path))
        if name is None and len(names) == 1:
            return read_field(path, names[0])
        if not names:
            raise InputError(f"{path}: the file has no records; read_map takes its datasets")
        raise InputError(f"{path}: the record is {name!r}, and must be one of: {', '.join(names)}")
    return Field._of(_core.read_field(fspath(path), name), quantity, name)


def write_field(
    path: FilePath,
    name: str,
    field: Field,
    *,
    compression: Compression = "none",
    append: bool = False,
) -> None:
    """Writes a result file with this one record, in place of any earlier file.

    With `append`, an earlier file keeps its records and gains this one.
    """
    require_field(field)
    _core.write_field(
        fspath(path), name, field._native, field.quantity, is_gzip(compression), bool(append)
    )


def records_to(
    path: FilePath, *, compression: Compression = "none", append: bool = False
) -> Output:
    """Takes the system's own records. The file replaces any earlier one when the run succeeds.

    With `append`, here and in the other outputs, an earlier file keeps its records.
    """
    return _core.records_to(fspath(path), is_gzip(compression), bool(append))


def field_to(
    path: FilePath, name: str, *, compression: Compression = "none", append: bool = False
) -> Output:
    """Takes the field that leaves the system. Outputs of one run may share a file."""
    return _core.field_to(fspath(path), name, is_gzip(compression), bool(append))


def intensity_to(
    path: FilePath, name: str, *, compression: Compression = "none", append: bool = False
) -> Output:
    """Takes the intensity of the light that leaves the system."""
    return _core.intensity_to(fspath(path), name, is_gzip(compression), bool(append))
