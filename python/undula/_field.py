"""Samples with their coordinates."""

from __future__ import annotations

import importlib.util
import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from undula import _core
from undula._arrays import AXES, Layout, Samples, as_numpy, named_axes, usable
from undula._core import InputError
from undula._field_data import FieldData
from undula._field_math import (
    Entries,
    Places,
    computed,
    entries_at,
    part_of,
    require_same_coordinates,
)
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
    chosen,
    plain,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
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
    "value": (1, 2, 3, 4),
}
_OF_ARRAYS = {name for name in dir(np.ndarray) if not name.startswith("_")}


def _operator(function: Any, is_reflected: bool = False) -> Callable[[Field, Any], Field]:
    def method(self: Field, other: Any) -> Field:
        if getattr(other, "__array_ufunc__", True) is None:
            return NotImplemented  # type: ignore[no-any-return]
        result: Field = function(other, self) if is_reflected else function(self, other)
        return result

    return method


class Field(FieldData):
    """Light, or a record of it: samples with a grid, a spectrum and the distance travelled.

    `samples` is any real or complex array of shape (ny, nx), or one whose dimensions `axes` names
    from batch, wavelength, polarization, z, y and x. Its memory is shared if its type is float32,
    float64, complex64 or complex128, and that type sets the precision. `np.asarray(field)` and any
    `from_dlpack(field)` share the memory too.

    The samples are amplitudes. With another `quantity`, such as "intensity" or a camera's "counts",
    they are a real record, which can be plotted, written or used as a map, but enters no system.

    Arithmetic and NumPy's functions of each sample keep the coordinates, as in
    `abs(a + 2 * b.conj()) ** 2`. `sel` and `isel` pick entries along named axes.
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
        quantity = _fitting(quantity, six)
        distances = _core.read_distances(plain({"z": z}))
        self._native = _core.make_field(
            six, grid, as_spectrum(spectrum), distances, Legend(), False, math.inf
        )
        self._quantity = quantity
        self._name = ""

    @classmethod
    def _of(cls, native: _core.Field, quantity: str = "field", name: str = "") -> Field:
        field = object.__new__(cls)
        field._native, field._quantity, field._name = native, quantity, name
        return field

    def _like(self, native: _core.Field) -> Field:
        return Field._of(native, self._quantity, self._name)

    def with_samples(
        self, samples: Samples, axes: Sequence[Axis] | None = None, *, quantity: str | None = None
    ) -> Field:
        """Other samples at the same coordinates, of this field's quantity or of `quantity`.

        Without `axes` they have this field's shape, give or take axes of length 1.
        """
        array, names = usable(samples), named_axes(samples, axes)
        six = (Layout(AXES, self.shape) if names is None else Layout.of(array, names)).to_six(array)
        if quantity is None or str(quantity).lower() == self._quantity:
            _require_real(self._quantity, six)
            return self._like(self._native.with_samples(six))
        quantity = _fitting(quantity, six)
        if self.legend.axes != Legend().axes:
            raise InputError(f"the grid of a record of {self._quantity} has no positions")
        frame = self.grid, self.spectrum, self._native.z(), Legend()
        return _restored(six, frame, quantity, "", focus=self._native.focus())

    def slice(self, axis: Axis, first: int, count: int = 1) -> Field:
        """A view of a part, with the coordinates of that part."""
        return self._like(self._native.slice(choose("axis", axis, AXES), first, count))

    def isel(self, **entries: Entries) -> Field:
        """A part by the numbers of its entries, as in `isel(batch=0, z=-1, x=slice(0, 64, 2))`.

        The result keeps all six axes. It is a view, unless a list picks scattered entries.
        """
        part = self
        for axis, numbers in entries.items():
            part = part._like(part_of(part, axis, numbers))
        return part

    def sel(self, **places: Places) -> Field:
        """A part by its coordinates, as in `sel(z="5 mm", x=slice("-1 mm", "1 mm"))`.

        A single place picks the nearest entry, and a slice includes both of its ends. The entries
        of `polarization` go by their names, such as "x" or "S3".
        """
        part = self
        for axis, place in places.items():
            part = part.isel(**{axis: entries_at(part, axis, place)})
        return part

    def __getitem__(self, index: Any) -> Any:
        """`field[{"z": 3}]` is `field.isel(z=3)`. Any other index is one of `field.samples`."""
        return self.isel(**index) if isinstance(index, Mapping) else self.samples[index]

    # Python would else iterate through __getitem__, and a field is no list.
    __iter__ = None

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **keys: Any) -> Any:
        """A function of each sample gives a Field. Truth values and reductions are plain arrays."""
        fields = [each for each in operands if isinstance(each, Field)]
        for other in fields[1:]:
            require_same_coordinates(fields[0], other)
        if "out" in keys:
            keys["out"] = tuple(map(_unwrapped, keys["out"]))
        values = getattr(ufunc, method)(*map(_unwrapped, operands), **keys)
        if method != "__call__" or "out" in keys or ufunc.nout > 1 or values.dtype.kind not in "fc":
            return values
        return Field._of(*computed(ufunc, operands, values))

    __add__, __radd__ = _operator(np.add), _operator(np.add, True)
    __sub__, __rsub__ = _operator(np.subtract), _operator(np.subtract, True)
    __mul__, __rmul__ = _operator(np.multiply), _operator(np.multiply, True)
    __truediv__, __rtruediv__ = _operator(np.divide), _operator(np.divide, True)
    __pow__, __rpow__ = _operator(np.power), _operator(np.power, True)
    __mod__ = _operator(np.remainder)

    def __lt__(self, other: Any) -> NDArray[np.bool_]:
        return np.asarray(np.less(self, other))

    def __le__(self, other: Any) -> NDArray[np.bool_]:
        return np.asarray(np.less_equal(self, other))

    def __gt__(self, other: Any) -> NDArray[np.bool_]:
        return np.asarray(np.greater(self, other))

    def __ge__(self, other: Any) -> NDArray[np.bool_]:
        return np.asarray(np.greater_equal(self, other))

    def __neg__(self) -> Field:
        return self._through(np.negative)

    def __pos__(self) -> Field:
        return self._through(np.positive)

    def __abs__(self) -> Field:
        return self._through(np.absolute)

    def conj(self) -> Field:
        return self._through(np.conjugate)

    def angle(self) -> Field:
        """The phase, from −π to π."""
        return self._through(np.angle)

    @property
    def real(self) -> Field:
        return self._through(np.real)

    @property
    def imag(self) -> Field:
        return self._through(np.imag)

    def _through(self, function: Any) -> Field:
        return Field._of(*computed(function, [self], np.array(function(self.samples))))

    def sum(self, axis: Any = None, **keys: Any) -> Any:
        """Along named axes it gives a Field, as in `sum("batch")`. Otherwise it is NumPy's sum.

        The samples are added as they are. `measure` knows the pixels' area and the spectrum.
        """
        return self._reduced(np.sum, axis, keys)

    def mean(self, axis: Any = None, **keys: Any) -> Any:
        """As `sum`, and so are `min` and `max`."""
        return self._reduced(np.mean, axis, keys)

    def min(self, axis: Any = None, **keys: Any) -> Any:
        return self._reduced(np.min, axis, keys)

    def max(self, axis: Any = None, **keys: Any) -> Any:
        return self._reduced(np.max, axis, keys)

    def _reduced(self, function: Any, axis: Any, keys: Mapping[str, Any]) -> Any:
        names = list(axis) if isinstance(axis, list | tuple) else [axis]
        if not names or not isinstance(names[0], str):
            return function(self.samples, axis, **keys)
        dimensions = tuple(choose("the axis", name, AXES) for name in names)
        values = function(self.samples, dimensions, keepdims=True, **keys)
        return self._like(self._native.with_samples(values))

    def squeeze(self, axis: Any = None) -> NDArray[Any]:
        """The samples as a NumPy array without the axes of length 1, such as (ny, nx)."""
        return self.samples.squeeze(axis)

    def clone(self) -> Field:
        """A copy with samples of its own."""
        return self._like(self._native.clone())

    def to(self, target: Precision | Device) -> Field:
        """A copy in another precision, or on another device."""
        number = choose("the target", target, PRECISIONS + DEVICES)
        if number < len(PRECISIONS):
            return self._like(self._native.to_precision(number))
        return self._like(self._native.to_device(number - len(PRECISIONS)))

    def measure(self, quantity: str, **keys: Any) -> Field:
        """What `Record(quantity=quantity, **keys)` keeps of this light."""
        if self._quantity not in ("field", "amplitude"):
            raise InputError(
                f"measure needs the light's amplitudes, and this field holds {self._quantity}; "
                "measure the field that it came from, or its square root"
            )
        keys = {"name": str(quantity).lower(), "quantity": quantity, **keys}
        record, _ = native_element("record", keys)
        job = _core.Job([record], self._native, native_options({"device": self.device}))
        return records_from(job.run([])[0], job.records)[keys["name"]]

    def to_xarray(self) -> DataArray:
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
        figure: Figure | None = None,
        ax: Axes | Sequence[Axes] | None = None,
        **at: Number,
    ) -> Figure:
        """Draws with Matplotlib what `undula plot` would, and returns the figure.

        It draws into `ax`, which is a list for a view of several panels, or into `figure`, or else
        into a new figure of pyplot's.

        `view` is one of those in docs/pictures.md; without it, the one that suits the record. `log`
        makes the scale logarithmic, down to `decades` below the peak. `zoom=1` shows the whole
        window. The keywords `x`, `y`, `z`, `polarization`, `wavelength` and `batch` pick an entry
        along that axis: an int by its number, a length as the nearest, and a component by its name.
        """
        from undula._plot import Picture

        if isinstance(component := at.get("polarization"), str) and not component.isdigit():
            at["polarization"] = np.asarray(entries_at(self, "polarization", component))[0]
        picture = Picture(self._pictured(), view, log, decades, zoom, at)
        if ax is not None and figure is not None:
            raise InputError("give plot either ax or figure")
        return picture.in_figure(figure) if ax is None else picture.in_axes(ax)

    def _pictured(self) -> Field:
        on_host = self if self.device == "cpu" else self.to("cpu")
        if self.quantity != "field" or np.iscomplexobj(on_host.samples):
            return on_host
        # A picture takes real samples for a measurement, but these are amplitudes.
        return on_host.with_samples(on_host.samples + 0j)

    def _repr_png_(self) -> bytes | None:
        """A notebook shows the usual view, if Matplotlib is installed. One number has none."""
        if math.prod(self.shape) == 1 or not importlib.util.find_spec("matplotlib"):
            return None
        from undula._plot import Picture

        return Picture(self._pictured()).as_png()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return as_numpy(self.samples, dtype, copy)

    def __float__(self) -> float:
        """The number in a record that has only one, such as the power of one plane."""
        if self._quantity == "field" or math.prod(self.shape) != 1:
            raise TypeError(f"{self!r} is not one real number")
        return float((self if self.device == "cpu" else self.to("cpu")).samples.item())

    def __complex__(self) -> complex:
        """The same for light, such as the sample that `sel(x=0, y=0)` picks."""
        if math.prod(self.shape) != 1:
            raise TypeError(f"{self!r} is not one number")
        return complex((self if self.device == "cpu" else self.to("cpu")).samples.item())

    # Type checkers would take any name for an attribute.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            is_measured = name in PARAMETERS["record"]["quantity"].choices
            hint = f"; its array has it, as samples.{name}" if name in _OF_ARRAYS else ""
            hint = f'; use measure("{name}")' if is_measured else hint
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
            self._native.focus(),
        )

    def __repr__(self) -> str:
        lengths = ", ".join(
            f"{axis} {length}"
            for axis, length in zip(AXES, self.shape, strict=True)
            if length > 1 or axis in "xy"
        )
        what = f"{self._quantity} of ({lengths})"
        if self._quantity != "field" and math.prod(self.shape) == 1:
            what = f"{self._quantity} {float(self):g}"
        return f"<undula.Field: {what}, {self.precision}, {self.device}>"


#: A field that enters a system, or the setting for a system that starts with a source.
Input: TypeAlias = Field | Setting


def _unwrapped(operand: Any) -> Any:
    """Python's own numbers stay, since they leave an array's precision as it is."""
    return np.asarray(operand) if hasattr(operand, "__dlpack__") else operand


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
    if input.quantity not in ("field", "amplitude"):
        raise InputError(f"the input is a record of {input.quantity}, which holds no amplitudes")
    return input._native


def records_from(
    natives: Mapping[str, _core.Field], describe: Callable[[], _core.RecordInfos]
) -> dict[str, Field]:
    """Gives each record its quantity. `describe` plans the system anew, so it is called at need."""
    infos = describe() if natives else {}
    return {name: Field._of(each, infos[name][0], name) for name, each in natives.items()}


def _require_real(quantity: str, samples: Any) -> None:
    if quantity != "field" and "complex" in str(samples.dtype):
        raise InputError(
            f'a record of {quantity} is real, and these samples are complex; give quantity="field"'
        )


def _fitting(given: str, samples: Any) -> str:
    """The quantity of this name. It is refused if samples of six axes cannot be of it."""
    quantity = chosen("quantity", given, list(_ENTRIES))
    _require_real(quantity, samples)
    entries, allowed = samples.shape[AXES.index("polarization")], _ENTRIES[quantity]
    if entries not in allowed:
        raise InputError(
            f"the samples have {entries} entries along polarization, and those of {quantity} have "
            + " or ".join(map(str, allowed))
        )
    return quantity


def _restored(
    samples: NDArray[Any],
    frame: tuple[Grid, Spectrum, NDArray[np.float64], Legend],
    quantity: str,
    name: str,
    may_be_cut: bool = False,
    focus: float = math.inf,
) -> Field:
    return Field._of(_core.make_field(samples, *frame, may_be_cut, focus), quantity, name)
