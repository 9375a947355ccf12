"""Samples with their coordinates."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from undula import _core
from undula._arrays import AXES, Layout, Samples, as_numpy, named_axes, usable
from undula._core import InputError
from undula._field_data import FieldData
from undula._frame import Grid, Legend, Setting, Spectrum, SpectrumLike, as_spectrum, require_grid
from undula._options import native_options
from undula._parameters import PARAMETERS, native_element
from undula._values import (
    DEVICES,
    PRECISIONS,
    Axis,
    Device,
    Number,
    Numbers,
    Precision,
    choose,
    plain,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from xarray import DataArray

#: The quantities that have a value at each position, with the lengths of their polarization axis.
_ENTRIES = {
    "field": (1, 2, 3),
    "amplitude": (1, 2, 3),
    "phase": (1, 2, 3),
    "intensity": (1,),
    "stokes": (4,),
    "degree_of_polarization": (1,),
    "image": (1,),
    "counts": (1,),
}


class Field(FieldData):
    """Light, or a record of it: samples with a grid, a spectrum and the distance travelled.

    `samples` is any real or complex array of shape (ny, nx), or one whose dimensions `axes` names
    from batch, wavelength, polarization, z, y and x. Its memory is shared if its type is float32,
    float64, complex64 or complex128, and that type sets the precision. `np.asarray(field)` and any
    `from_dlpack(field)` share the memory too.

    The samples are amplitudes. With another `quantity`, such as "intensity" or a camera's "counts",
    they are a real record, which can be plotted, written or used as a map, but enters no system.
    """

    __slots__ = ()

    def __init__(
        self,
        samples: Samples,
        grid: Grid,
        spectrum: SpectrumLike,
        *,
        axes: Sequence[Axis] | None = None,
        z: Numbers = 0.0,
        quantity: str = "field",
    ) -> None:
        require_grid(grid)
        array = usable(samples)
        six = Layout.of(array, named_axes(samples, axes)).to_six(array)
        _require_fit(quantity, six)
        distances = _core.read_distances(plain({"z": z}))
        self._native = _core.make_field(
            six, grid, as_spectrum(spectrum), distances, Legend(), False
        )
        self._quantity = quantity
        self._name = ""

    @classmethod
    def _of(cls, native: _core.Field, quantity: str = "field", name: str = "") -> "Field":
        field = object.__new__(cls)
        field._native, field._quantity, field._name = native, quantity, name
        return field

    def _like(self, native: _core.Field) -> "Field":
        return Field._of(native, self._quantity, self._name)

    def with_samples(
        self, samples: Samples, axes: Sequence[Axis] | None = None, *, quantity: str | None = None
    ) -> "Field":
        """Other samples at the same coordinates, of this field's quantity or of `quantity`.

        Without `axes` they have this field's shape, give or take axes of length 1.
        """
        array, names = usable(samples), named_axes(samples, axes)
        six = (Layout(AXES, self.shape) if names is None else Layout.of(array, names)).to_six(array)
        if quantity is None or quantity == self._quantity:
            _require_real(self._quantity, six)
            return self._like(self._native.with_samples(six))
        _require_fit(quantity, six)
        if self.legend.axes != Legend().axes:
            raise InputError(f"the grid of a record of {self._quantity} has no positions")
        frame = self.grid, self.spectrum, self._native.z(), Legend()
        return _restored(six, frame, quantity, "")

    def slice(self, axis: Axis, first: int, count: int = 1) -> "Field":
        """A view of a part, with the coordinates of that part."""
        return self._like(self._native.slice(choose("axis", axis, AXES), first, count))

    def clone(self) -> "Field":
        """A copy with samples of its own."""
        return self._like(self._native.clone())

    def to(self, target: Precision | Device) -> "Field":
        """A copy in another precision, or on another device."""
        number = choose("the target", target, PRECISIONS + DEVICES)
        if number < len(PRECISIONS):
            return self._like(self._native.to_precision(number))
        return self._like(self._native.to_device(number - len(PRECISIONS)))

    def measure(self, quantity: str, **keys: Any) -> "Field":
        """What `Record(quantity=quantity, **keys)` keeps of this light."""
        if self._quantity != "field":
            raise InputError(f"a record of {self._quantity} holds no amplitudes to measure")
        keys = {"name": quantity, "quantity": quantity, **keys}
        record, _ = native_element("record", keys)
        job = _core.Job([record], self._native, native_options({"device": self.device}))
        return records_from(job.run([])[0], job.records)[keys["name"]]

    def to_xarray(self) -> "DataArray":
        """A DataArray that shares the samples, with the names and coordinates of a result file."""
        from undula._xarray import as_data_array

        return as_data_array(self)

    def plot(
        self,
        view: str | None = None,
        *,
        log: bool = False,
        decades: float | None = None,
        zoom: float | None = None,
        figure: "Figure | None" = None,
        **at: Number,
    ) -> "Figure":
        """Draws with Matplotlib what `undula plot` would, into `figure` or a new one of pyplot's.

        `view` is one of those in docs/pictures.md; without it, the one that suits the record. `log`
        makes the scale logarithmic, down to `decades` below the peak. `zoom=1` shows the whole
        window. The keywords `x`, `y`, `z`, `polarization`, `wavelength` and `batch` pick an entry
        along that axis: an int by its number, a length as the nearest.
        """
        from undula._plot import plot

        on_host = self if self.device == "cpu" else self.to("cpu")
        if self.quantity == "field" and not np.iscomplexobj(on_host.samples):
            # A picture takes real samples for a measurement, but these are amplitudes.
            on_host = on_host.with_samples(on_host.samples + 0j)
        return plot(on_host, view, log, decades, zoom, at, figure)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return as_numpy(self.samples, dtype, copy)

    def __float__(self) -> float:
        """The number in a record that has only one, such as the power of one plane."""
        if self._quantity == "field" or math.prod(self.shape) != 1:
            raise TypeError(f"{self!r} is not one real number")
        return float((self if self.device == "cpu" else self.to("cpu")).samples.item())

    # Type checkers would take any name for an attribute.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            is_measured = name in PARAMETERS["record"]["quantity"].choices
            hint = f'; use measure("{name}")' if is_measured else ""
            raise AttributeError(f"a Field has no attribute {name!r}{hint}", name=name, obj=self)

    def __dlpack__(self, **arguments: Any) -> Any:
        return self._native.samples().__dlpack__(**arguments)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._native.samples().__dlpack_device__()

    def __reduce__(self) -> tuple[Any, ...]:
        frame = (self.grid, self.spectrum, self._native.z(), self.legend)
        return _restored, (
            self.samples,
            frame,
            self._quantity,
            self._name,
            self._native.may_be_cut(),
        )

    def __repr__(self) -> str:
        lengths = ", ".join(
            f"{axis} {length}"
            for axis, length in zip(AXES, self.shape, strict=True)
            if length > 1 or axis in "xy"
        )
        return f"<undula.Field: {self._quantity} of ({lengths}), {self.precision}, {self.device}>"


#: A field that enters a system, or the setting for a system that starts with a source.
Input: TypeAlias = Field | Setting


def require_field(field: object) -> None:
    if not isinstance(field, Field):
        raise InputError(
            f"a Field is needed, not an object of type {type(field).__name__}; "
            "make one of an array with Field(...) or field.with_samples(...)"
        )


def native_field(field: Field | None) -> _core.Field | None:
    if field is None:
        return None
    require_field(field)
    return field._native


def native_input(input: Input) -> _core.Field | Setting:
    if isinstance(input, Setting):
        return input
    if not isinstance(input, Field):
        cure = "Setting(grid, spectrum)" if isinstance(input, Grid) else "Field(samples, grid, ...)"
        raise InputError(
            f"the input must be a Field or a Setting, not an object of type {type(input).__name__}"
            f"; make one with {cure}"
        )
    if input.quantity != "field":
        raise InputError(f"the input is a record of {input.quantity}, which holds no amplitudes")
    return input._native


def records_from(
    natives: Mapping[str, _core.Field], describe: "Callable[[], _core.RecordInfos]"
) -> dict[str, Field]:
    """Gives each record its quantity. `describe` plans the system anew, so it is called at need."""
    infos = describe() if natives else {}
    return {name: Field._of(each, infos[name][0], name) for name, each in natives.items()}


def _require_real(quantity: str, samples: Any) -> None:
    if quantity != "field" and "complex" in str(samples.dtype):
        raise InputError(
            f'a record of {quantity} is real, and these samples are complex; give quantity="field"'
        )


def _require_fit(quantity: str, samples: Any) -> None:
    """Refuses a quantity that is unknown, or that samples of six axes cannot be."""
    choose("quantity", quantity, list(_ENTRIES))
    _require_real(quantity, samples)
    entries, allowed = samples.shape[AXES.index("polarization")], _ENTRIES[quantity]
    if entries not in allowed:
        raise InputError(
            f"the samples have {entries} entries along polarization, and those of {quantity} have "
            + " or ".join(map(str, allowed))
        )


def _restored(
    samples: NDArray[Any],
    frame: tuple[Grid, Spectrum, NDArray[np.float64], Legend],
    quantity: str,
    name: str,
    may_be_cut: bool = False,
) -> Field:
    return Field._of(_core.make_field(samples, *frame, may_be_cut), quantity, name)
