# Made from the elements' tables: python -m undula._stubs > python/undula/_elements.pyi
# ruff: noqa: E501
# fmt: off
from collections.abc import Mapping, Sequence
from typing import Literal

from undula._element import Element, Parts, Steps
from undula._frame import Grid
from undula._functions import Function
from undula._maps import MapLike
from undula._material import MaterialLike
from undula._values import (
    Axis,
    FilePath,
    Number,
    Numbers,
    Points,
    Polarization,
    Table,
    Value,
    ValuePair,
    Whole,
    WholePair,
    Wholes,
)

__all__ = [
    "PlaneWave",
    "GaussianBeam",
    "HermiteGaussBeam",
    "LaguerreGaussBeam",
    "BesselGaussBeam",
    "AiryBeam",
    "FiberMode",
    "VectorBeam",
    "PointSource",
    "SphericalWave",
    "Dipole",
    "ObjectivePoint",
    "ObjectiveDipole",
    "ExtendedSource",
    "GaussianSchellBeam",
    "Eigenmodes",
    "Load",
    "ScaleToPower",
    "CircularAperture",
    "AnnularAperture",
    "EllipticalAperture",
    "RectangularAperture",
    "Slit",
    "PolygonAperture",
    "RegularAperture",
    "Spider",
    "SegmentedAperture",
    "GaussianApodizer",
    "TukeyApodizer",
    "SiemensStar",
    "BarTarget",
    "ThinLens",
    "CylindricalLens",
    "ThickLens",
    "MicrolensArray",
    "Prism",
    "Axicon",
    "SpiralPlate",
    "ZonePlate",
    "AmplitudeGrating",
    "PhaseGrating",
    "Mask",
    "PhaseMask",
    "HeightMap",
    "ScannedMask",
    "Metasurface",
    "SpatialLightModulator",
    "DeformableMirror",
    "Zernike",
    "Seidel",
    "Diffuser",
    "Turbulence",
    "LinearPolarizer",
    "CircularPolarizer",
    "Diattenuator",
    "Rotator",
    "WavePlate",
    "HalfWavePlate",
    "QuarterWavePlate",
    "VortexRetarder",
    "GeometricPhaseLens",
    "LiquidCrystal",
    "JonesMatrix",
    "PolarizationMatrix",
    "MuellerMatrix",
    "BeamSplitter",
    "PolarizingBeamSplitter",
    "Arm",
    "Join",
    "Mirror",
    "Repeat",
    "SteadyState",
    "Pad",
    "Crop",
    "Shift",
    "Flip",
    "Resample",
    "KerrPhase",
    "SaturableGain",
    "ThinSample",
    "Multislice",
    "BirefringentMultislice",
    "Bead",
    "FluorescentVolume",
    "Propagate",
    "TiltedPlane",
    "Interface",
    "LongitudinalField",
    "TransferFunction",
    "AbsorbingBorder",
    "FourierLens",
    "Abcd",
    "HighNaFocus",
    "RealLens",
    "Record",
    "Camera",
    "Surface",
    "Film",
    "SquaredError",
    "AmplitudeError",
    "Correlation",
    "PoissonLikelihood",
    "ModeOverlap",
    "PowerInRegion",
    "TotalVariation",
]

class PlaneWave(Element):
    """A plane wave of unit amplitude, whose phase is zero at the origin.

    Parameters
    ----------
    tilt : angle at least -1.5708 and at most 1.5708
        The tilt angles in x and y, whose sines are the direction cosines.
    polarization
        The Jones vector [Ex, Ey], which is scaled to unit norm. Without it: the light is
        scalar.
    degree_of_polarization : at least 0 and at most 1
        The degree of polarization, which is 0 for unpolarized light. It doubles the length of
        the batch axis, so sum each record over batch. Without it: fully polarized.
    transverse
        Whether the Jones vector lies in the tilted wavefront instead of the x–y plane. The
        light then has three components.
    """

    def __init__(
        self,
        tilt: ValuePair = (0.0, 0.0),
        *,
        polarization: Polarization | None = None,
        degree_of_polarization: Value | None = None,
        transverse: bool = False,
    ) -> None: ...

class GaussianBeam(Element):
    """A Gaussian beam at its waist: a plane wave times exp(−|r − center|²/waist²).

    Parameters
    ----------
    waist : length above 0
        The radius at which the Gaussian amplitude is 1/e.
    center : length
        The source's position.
    tilt : angle at least -1.5708 and at most 1.5708
        The tilt angles in x and y, whose sines are the direction cosines.
    polarization
        The Jones vector [Ex, Ey], which is scaled to unit norm. Without it: the light is
        scalar.
    degree_of_polarization : at least 0 and at most 1
        The degree of polarization, which is 0 for unpolarized light. It doubles the length of
        the batch axis, so sum each record over batch. Without it: fully polarized.
    transverse
        Whether the Jones vector lies in the tilted wavefront instead of the x–y plane. The
        light then has three components.
    """

    def __init__(
        self,
        waist: Value,
        *,
        center: ValuePair = (0.0, 0.0),
        tilt: ValuePair = (0.0, 0.0),
        polarization: Polarization | None = None,
        degree_of_polarization: Value | None = None,
        transverse: bool = False,
    ) -> None: ...

class HermiteGaussBeam(Element):
    """A Hermite–Gauss mode at its waist. It has the power of the Gaussian beam with that waist.

    Parameters
    ----------
    waist : length above 0
        The radius at which the Gaussian amplitude is 1/e.
    order : at least 0 and at most 200
        The integer mode orders, which count the nodes along x and along y.
    center : length
        The source's position.
    tilt : angle at least -1.5708 and at most 1.5708
        The tilt angles in x and y, whose sines are the direction cosines.
    polarization
        The Jones vector [Ex, Ey], which is scaled to unit norm. Without it: the light is
        scalar.
    degree_of_polarization : at least 0 and at most 1
        The degree of polarization, which is 0 for unpolarized light. It doubles the length of
        the batch axis, so sum each record over batch. Without it: fully polarized.
    transverse
        Whether the Jones vector lies in the tilted wavefront instead of the x–y plane. The
        light then has three components.
    """

    def __init__(
        self,
        waist: Value,
        *,
        order: ValuePair = (0.0, 0.0),
        center: ValuePair = (0.0, 0.0),
        tilt: ValuePair = (0.0, 0.0),
        polarization: Polarization | None = None,
        degree_of_polarization: Value | None = None,
        transverse: bool = False,
    ) -> None: ...

class LaguerreGaussBeam(Element):
    """A Laguerre–Gauss mode at its waist. It has the power of the Gaussian beam with that waist.

    Parameters
    ----------
    waist : length above 0
        The radius at which the Gaussian amplitude is 1/e.
    charge : at least -100 and at most 100
        The topological charge: the integer l in the phase exp(ilφ).
    radial_order : at least 0 and at most 100
        The integer radial index p, which counts the dark rings.
    center : length
        The source's position.
    tilt : angle at least -1.5708 and at most 1.5708
        The tilt angles in x and y, whose sines are the direction cosines.
    polarization
        The Jones vector [Ex, Ey], which is scaled to unit norm. Without it: the light is
        scalar.
    degree_of_polarization : at least 0 and at most 1
        The degree of polarization, which is 0 for unpolarized light. It doubles the length of
        the batch axis, so sum each record over batch. Without it: fully polarized.
    transverse
        Whether the Jones vector lies in the tilted wavefront instead of the x–y plane. The
        light then has three components.
    """

    def __init__(
        self,
        waist: Value,
        *,
        charge: Value = 0.0,
        radial_order: Value = 0.0,
        center: ValuePair = (0.0, 0.0),
        tilt: ValuePair = (0.0, 0.0),
        polarization: Polarization | None = None,
        degree_of_polarization: Value | None = None,
        transverse: bool = False,
    ) -> None: ...

class BesselGaussBeam(Element):
    """A Bessel beam with a Gaussian envelope: J(k·sin(half_angle)·r)·exp(ilφ)·exp(−r²/waist²),
    where J has the order |l|.

    Parameters
    ----------
    waist : length above 0
        The radius at which the Gaussian amplitude is 1/e.
    half_angle : angle above 0 and at most 1.5708
        The angle between the axis and the cone of plane waves.
    charge : at least -100 and at most 100
        The topological charge: the integer l in the phase exp(ilφ).
    center : length
        The source's position.
    tilt : angle at least -1.5708 and at most 1.5708
        The tilt angles in x and y, whose sines are the direction cosines.
    polarization
        The Jones vector [Ex, Ey], which is scaled to unit norm. Without it: the light is
        scalar.
    degree_of_polarization : at least 0 and at most 1
        The degree of polarization, which is 0 for unpolarized light. It doubles the length of
        the batch axis, so sum each record over batch. Without it: fully polarized.
    transverse
        Whether the Jones vector lies in the tilted wavefront instead of the x–y plane. The
        light then has three components.
    """

    def __init__(
        self,
        waist: Value,
        *,
        half_angle: Value,
        charge: Value = 0.0,
        center: ValuePair = (0.0, 0.0),
        tilt: ValuePair = (0.0, 0.0),
        polarization: Polarization | None = None,
        degree_of_polarization: Value | None = None,
        transverse: bool = False,
    ) -> None: ...

class AiryBeam(Element):
    """An Airy beam of finite power. Along each axis it is Ai(s)·exp(decay·s), with s = (x −
    center)/scale.

    Parameters
    ----------
    scale : length other than 0
        The transverse scale of the main lobe. Its sign gives the direction in which the beam
        bends.
    decay : above 0 and at most 1
        The truncation parameter, which sets how fast the side lobes decay.
    center : length
        The source's position.
    tilt : angle at least -1.5708 and at most 1.5708
        The tilt angles in x and y, whose sines are the direction cosines.
    polarization
        The Jones vector [Ex, Ey], which is scaled to unit norm. Without it: the light is
        scalar.
    degree_of_polarization : at least 0 and at most 1
        The degree of polarization, which is 0 for unpolarized light. It doubles the length of
        the batch axis, so sum each record over batch. Without it: fully polarized.
    transverse
        Whether the Jones vector lies in the tilted wavefront instead of the x–y plane. The
        light then has three components.
    """

    def __init__(
        self,
        scale: ValuePair,
        *,
        decay: Value = 0.1,
        center: ValuePair = (0.0, 0.0),
        tilt: ValuePair = (0.0, 0.0),
        polarization: Polarization | None = None,
        degree_of_polarization: Value | None = None,
        transverse: bool = False,
    ) -> None: ...

class FiberMode(Element):
    """The mode LP(l, m) of a weakly guiding step-index fibre. In the core it is
    J(u·r/radius)·cos(l·(φ − angle)), with J of order l.

    Parameters
    ----------
    radius : length above 0
        The core's radius.
    na : above 0
        The numerical aperture √(n² − n′²), where n is the core's index and n′ the cladding's.
    azimuthal_order : at least 0 and at most 50
        The integer azimuthal index l.
    radial_order : at least 1 and at most 100
        The integer radial index m, which starts at 1. The mode has m − 1 dark rings.
    angle : angle
        The azimuth of one bright lobe, from +x towards +y.
    center : length
        The source's position.
    tilt : angle at least -1.5708 and at most 1.5708
        The tilt angles in x and y, whose sines are the direction cosines.
    polarization
        The Jones vector [Ex, Ey], which is scaled to unit norm. Without it: the light is
        scalar.
    degree_of_polarization : at least 0 and at most 1
        The degree of polarization, which is 0 for unpolarized light. It doubles the length of
        the batch axis, so sum each record over batch. Without it: fully polarized.
    transverse
        Whether the Jones vector lies in the tilted wavefront instead of the x–y plane. The
        light then has three components.
    """

    def __init__(
        self,
        radius: Value,
        *,
        na: Value,
        azimuthal_order: Value = 0.0,
        radial_order: Value = 1.0,
        angle: Value = 0.0,
        center: ValuePair = (0.0, 0.0),
        tilt: ValuePair = (0.0, 0.0),
        polarization: Polarization | None = None,
        degree_of_polarization: Value | None = None,
        transverse: bool = False,
    ) -> None: ...

class VectorBeam(Element):
    """A radially or azimuthally polarized beam. At the azimuth φ, the radial pattern is polarized
    along charge·φ + angle, and the azimuthal one 90° further round.

    Parameters
    ----------
    pattern : radial, azimuthal
        The polarization pattern.
    waist : length above 0
        The waist of the Laguerre–Gauss ring that gives the beam its amplitude. Without it: the
        amplitude is 1, and 0 at the centre.
    charge : at least -100 and at most 100 and other than 0
        The topological charge: the integer number of turns that the polarization makes around
        the centre.
    angle : angle
        An extra rotation of the polarization at every point, which makes the pattern a spiral.
    center : length
        The source's position.
    tilt : angle at least -1.5708 and at most 1.5708
        The tilt angles in x and y, whose sines are the direction cosines.
    transverse
        Whether the Jones vector lies in the tilted wavefront instead of the x–y plane. The
        light then has three components.
    """

    def __init__(
        self,
        pattern: Literal["radial", "azimuthal"] = 'radial',
        *,
        waist: Value | None = None,
        charge: Value = 1.0,
        angle: Value = 0.0,
        center: ValuePair = (0.0, 0.0),
        tilt: ValuePair = (0.0, 0.0),
        transverse: bool = False,
    ) -> None: ...

class PointSource(Element):
    """A point source in the current plane that radiates uniformly into a cone. Its field is the
    Airy pattern 2·J₁(v)/v, with v = 2π·na·r/λ₀.

    Parameters
    ----------
    na : above 0
        The numerical aperture of the cone.
    center : length
        The source's position.
    tilt : angle at least -1.5708 and at most 1.5708
        The tilt angles in x and y, whose sines are the direction cosines.
    polarization
        The Jones vector [Ex, Ey], which is scaled to unit norm. Without it: the light is
        scalar.
    degree_of_polarization : at least 0 and at most 1
        The degree of polarization, which is 0 for unpolarized light. It doubles the length of
        the batch axis, so sum each record over batch. Without it: fully polarized.
    transverse
        Whether the Jones vector lies in the tilted wavefront instead of the x–y plane. The
        light then has three components.
    """

    def __init__(
        self,
        na: Value,
        *,
        center: ValuePair = (0.0, 0.0),
        tilt: ValuePair = (0.0, 0.0),
        polarization: Polarization | None = None,
        degree_of_polarization: Value | None = None,
        transverse: bool = False,
    ) -> None: ...

class SphericalWave(Element):
    """The spherical wave (distance/R)·exp(ikR) of a point source. R is the distance from the
    point, with the sign of `distance`.

    Parameters
    ----------
    distance : length other than 0
        The distance from the point to the current plane. If it is negative, the point lies
        ahead and the wave converges on it.
    center : length
        The source's position.
    polarization
        The Jones vector [Ex, Ey], which is scaled to unit norm. Without it: the light is
        scalar.
    degree_of_polarization : at least 0 and at most 1
        The degree of polarization, which is 0 for unpolarized light. It doubles the length of
        the batch axis, so sum each record over batch. Without it: fully polarized.
    transverse
        Whether the Jones vector lies in the tilted wavefront instead of the x–y plane. The
        light then has three components.
    """

    def __init__(
        self,
        distance: Value,
        *,
        center: ValuePair = (0.0, 0.0),
        polarization: Polarization | None = None,
        degree_of_polarization: Value | None = None,
        transverse: bool = False,
    ) -> None: ...

class Dipole(Element):
    """The three components of an electric dipole's field, including the near field. Far away and
    broadside to the dipole, the field is (distance/R)·exp(ikR).

    Parameters
    ----------
    distance : length above 0
        The distance from the dipole to the current plane.
    center : length
        The source's position.
    polar_angle : angle
        The angle between the dipole and +z.
    angle : angle
        The azimuth of the dipole, from +x towards +y.
    """

    def __init__(
        self,
        distance: Value,
        *,
        center: ValuePair = (0.0, 0.0),
        polar_angle: Value = 1.5707963267948966,
        angle: Value = 0.0,
    ) -> None: ...

class ObjectivePoint(Element):
    """The field in the pupil of an aplanatic objective, from a point emitter near its focus. The
    amplitude is 1/√cos θ, times the transmission of the sample's surface and the cover slip for
    s polarization.

    Parameters
    ----------
    focal_length : length above 0
        The objective's focal length as a catalogue gives it. The pupil's radius is
        focal_length·na.
    na : above 0
        The numerical aperture.
    index
        The refractive index of the immersion medium. Without it: the scene's medium.
    center : length
        The emitter's transverse position.
    defocus : length
        The emitter's axial distance from the nominal focus, positive away from the objective.
    polarization
        The Jones vector [Ex, Ey], which is scaled to unit norm. Without it: the light is
        scalar.
    degree_of_polarization : at least 0 and at most 1
        The degree of polarization, which is 0 for unpolarized light. It doubles the length of
        the batch axis, so sum each record over batch. Without it: fully polarized.
    sample_index
        The refractive index of the sample medium around the emitter. Without it: the
        immersion's.
    depth : length
        The distance from the sample's surface to the nominal focus.
    cover_index
        The refractive index of the cover slip. Without it: the immersion's.
    cover_thickness : length at least 0
        The thickness of the cover slip.
    design_cover_index
        The refractive index of the cover slip that the objective is corrected for. Without it:
        cover_index.
    design_cover_thickness : length at least 0
        The thickness of the cover slip that the objective is corrected for. Without it:
        cover_thickness.
    stage : length
        The stage position, which moves the cover slip, the sample and the emitter away from the
        objective. Several values fill the z axis.
    """

    def __init__(
        self,
        focal_length: Value,
        *,
        na: Value,
        index: MaterialLike | None = None,
        center: ValuePair = (0.0, 0.0),
        defocus: Value = 0.0,
        polarization: Polarization | None = None,
        degree_of_polarization: Value | None = None,
        sample_index: MaterialLike | None = None,
        depth: Value = 0.0,
        cover_index: MaterialLike | None = None,
        cover_thickness: Value = 0.0,
        design_cover_index: MaterialLike | None = None,
        design_cover_thickness: Value | None = None,
        stage: Numbers = 0.0,
    ) -> None: ...

class ObjectiveDipole(Element):
    """The components Ex and Ey in the pupil of an aplanatic objective, from a dipole near its
    focus.

    Parameters
    ----------
    focal_length : length above 0
        The objective's focal length as a catalogue gives it. The pupil's radius is
        focal_length·na.
    na : above 0
        The numerical aperture.
    index
        The refractive index of the immersion medium. Without it: the scene's medium.
    center : length
        The emitter's transverse position.
    defocus : length
        The emitter's axial distance from the nominal focus, positive away from the objective.
    polar_angle : angle
        The angle between the dipole and +z.
    angle : angle
        The azimuth of the dipole, from +x towards +y.
    sample_index
        The refractive index of the sample medium around the emitter. Without it: the
        immersion's.
    depth : length
        The distance from the sample's surface to the nominal focus.
    cover_index
        The refractive index of the cover slip. Without it: the immersion's.
    cover_thickness : length at least 0
        The thickness of the cover slip.
    design_cover_index
        The refractive index of the cover slip that the objective is corrected for. Without it:
        cover_index.
    design_cover_thickness : length at least 0
        The thickness of the cover slip that the objective is corrected for. Without it:
        cover_thickness.
    stage : length
        The stage position, which moves the cover slip, the sample and the emitter away from the
        objective. Several values fill the z axis.
    """

    def __init__(
        self,
        focal_length: Value,
        *,
        na: Value,
        index: MaterialLike | None = None,
        center: ValuePair = (0.0, 0.0),
        defocus: Value = 0.0,
        polar_angle: Value = 1.5707963267948966,
        angle: Value = 0.0,
        sample_index: MaterialLike | None = None,
        depth: Value = 0.0,
        cover_index: MaterialLike | None = None,
        cover_thickness: Value = 0.0,
        design_cover_index: MaterialLike | None = None,
        design_cover_thickness: Value | None = None,
        stage: Numbers = 0.0,
    ) -> None: ...

class ExtendedSource(Element):
    """A spatially incoherent source. Each of its points gives one wave on the batch axis, and
    their intensities add up to 1.

    Parameters
    ----------
    shape : disc, rectangle, gaussian
        The shape of the source.
    half_angle : angle at least 0 and at most 1.5708
        The angle from the source's centre to its edge, or for a Gaussian to where the radiance
        is 1/e².
    obscuration : at least 0 and at most 1
        The radius of a disc's dark centre, as a fraction of the disc's radius.
    points : at least 1 and at most 1000
        The numbers of source points along x and y. For a disc, they are the number of rings and
        the number of points on each ring. Without it: as many as the system needs.
    distance : length other than 0
        The distance from the source to the current plane. With it, each point sends a spherical
        wave. Without it: each point sends a plane wave.
    tilt : angle at least -1.5708 and at most 1.5708
        The tilt angles in x and y, whose sines are the direction cosines.
    polarization
        The Jones vector [Ex, Ey], which is scaled to unit norm. Without it: the light is
        scalar.
    degree_of_polarization : at least 0 and at most 1
        The degree of polarization, which is 0 for unpolarized light. It doubles the length of
        the batch axis, so sum each record over batch. Without it: fully polarized.
    transverse
        Whether the Jones vector lies in the tilted wavefront instead of the x–y plane. The
        light then has three components.
    radiance : at least 0
        A map of the source's radiance, which replaces `shape`. It may have any size, and its
        outer edges lie at ±half_angle. Without it: `shape` gives the radiance.
    """

    def __init__(
        self,
        shape: Literal["disc", "rectangle", "gaussian"] = 'disc',
        *,
        half_angle: ValuePair,
        obscuration: Value = 0.0,
        points: WholePair | None = None,
        distance: Value | None = None,
        tilt: ValuePair = (0.0, 0.0),
        polarization: Polarization | None = None,
        degree_of_polarization: Value | None = None,
        transverse: bool = False,
        radiance: MapLike | None = None,
    ) -> None: ...

class GaussianSchellBeam(Element):
    """A partially coherent Gaussian Schell-model beam. Its coherent modes lie on the batch axis,
    and their intensities add up to exp(−2r²/waist²).

    Parameters
    ----------
    waist : length above 0
        The radius at which the Gaussian amplitude is 1/e.
    coherence_width : length above 0
        The coherence width σ. Two points Δ apart have the degree of coherence exp(−Δ²/2σ²).
    tolerance : above 0 and at most 1
        The largest fraction of the power that the omitted modes may carry.
    center : length
        The source's position.
    tilt : angle at least -1.5708 and at most 1.5708
        The tilt angles in x and y, whose sines are the direction cosines.
    polarization
        The Jones vector [Ex, Ey], which is scaled to unit norm. Without it: the light is
        scalar.
    degree_of_polarization : at least 0 and at most 1
        The degree of polarization, which is 0 for unpolarized light. It doubles the length of
        the batch axis, so sum each record over batch. Without it: fully polarized.
    transverse
        Whether the Jones vector lies in the tilted wavefront instead of the x–y plane. The
        light then has three components.
    """

    def __init__(
        self,
        waist: Value,
        *,
        coherence_width: Value,
        tolerance: Number = 0.001,
        center: ValuePair = (0.0, 0.0),
        tilt: ValuePair = (0.0, 0.0),
        polarization: Polarization | None = None,
        degree_of_polarization: Value | None = None,
        transverse: bool = False,
    ) -> None: ...

class Eigenmodes(Element):
    """The lowest-loss modes of a resonator. They lie along the batch axis, and each has unit
    power. One round trip multiplies a mode by its eigenvalue γ, so its loss is 1 − |γ|².

    Parameters
    ----------
    steps
        The steps of one round trip. They must be linear, contain no record, and end on the grid
        that they start on.
    count : at least 1 and at most 100
        The number of modes to find.
    name
        The name of a record of the complex eigenvalues. Without it: they are not recorded.
    polarized
        Whether the modes have Ex and Ey. Otherwise they are scalar.
    tolerance : at least 1e-12 and at most 0.01
        The greatest residual of a mode after one round trip, relative to the greatest |γ|.
        Without it: 1e-6 in single and 1e-8 in double precision.
    """

    def __init__(
        self,
        steps: Steps,
        *,
        count: Whole = 1,
        name: str | None = None,
        polarized: bool = False,
        tolerance: Number | None = None,
    ) -> None: ...

class Load(Element):
    """Reads the field from a dataset. A record that Undula wrote also supplies its grid,
    wavelengths, weights and medium.

    Parameters
    ----------
    samples
        The real or complex amplitudes.
    """

    def __init__(
        self,
        samples: MapLike,
    ) -> None: ...

class ScaleToPower(Element):
    """Scales any light to a given power, its flux through the plane. Dark planes stay dark.

    Parameters
    ----------
    power : power at least 0
        The power of each plane, or of the planes along `sum` together.
    sum
        The axes over which the power is summed: any of z, wavelength (with the weights) and
        batch. The planes along them keep their ratios.
    """

    def __init__(
        self,
        power: Value = 1.0,
        *,
        sum: Axis | Sequence[Axis] = [],
    ) -> None: ...

class CircularAperture(Element):
    """Transmits a disc. A pixel on the edge transmits the fraction of its area that lies inside.

    Parameters
    ----------
    radius : length above 0
        The disc's radius.
    center : length
        The element's position.
    stop
        Whether the shape is opaque and its surroundings are clear.
    """

    def __init__(
        self,
        radius: Value,
        *,
        center: ValuePair = (0.0, 0.0),
        stop: bool = False,
    ) -> None: ...

class AnnularAperture(Element):
    """Transmits a ring.

    Parameters
    ----------
    radius : length above 0
        The outer radius.
    inner_radius : length at least 0
        The radius of the obscuration.
    center : length
        The element's position.
    stop
        Whether the shape is opaque and its surroundings are clear.
    """

    def __init__(
        self,
        radius: Value,
        *,
        inner_radius: Value,
        center: ValuePair = (0.0, 0.0),
        stop: bool = False,
    ) -> None: ...

class EllipticalAperture(Element):
    """Transmits an ellipse.

    Parameters
    ----------
    radius : length above 0
        The semi-axes along x and y.
    center : length
        The element's position.
    angle : angle
        The element's rotation, from +x towards +y.
    stop
        Whether the shape is opaque and its surroundings are clear.
    """

    def __init__(
        self,
        radius: ValuePair,
        *,
        center: ValuePair = (0.0, 0.0),
        angle: Value = 0.0,
        stop: bool = False,
    ) -> None: ...

class RectangularAperture(Element):
    """Transmits a rectangle.

    Parameters
    ----------
    width : length above 0
        The full widths along x and y.
    center : length
        The element's position.
    angle : angle
        The element's rotation, from +x towards +y.
    stop
        Whether the shape is opaque and its surroundings are clear.
    """

    def __init__(
        self,
        width: ValuePair,
        *,
        center: ValuePair = (0.0, 0.0),
        angle: Value = 0.0,
        stop: bool = False,
    ) -> None: ...

class Slit(Element):
    """Transmits one slit along y, or a row of such slits.

    Parameters
    ----------
    width : length above 0
        The width of each slit.
    count : at least 1 and at most 10000
        The number of slits.
    spacing : length above 0
        The centre-to-centre distance between neighbouring slits. Without it: none, for one
        slit.
    length : length above 0
        The length of each slit. Without it: infinite.
    center : length
        The element's position.
    angle : angle
        The element's rotation, from +x towards +y.
    stop
        Whether the shape is opaque and its surroundings are clear.
    """

    def __init__(
        self,
        width: Value,
        *,
        count: Whole = 1,
        spacing: Value | None = None,
        length: Value | None = None,
        center: ValuePair = (0.0, 0.0),
        angle: Value = 0.0,
        stop: bool = False,
    ) -> None: ...

class PolygonAperture(Element):
    """Transmits a polygon, which may be concave.

    Parameters
    ----------
    vertices : length
        The polygon's 3 to 1000 corners, in order around the outline.
    center : length
        The element's position.
    angle : angle
        The element's rotation, from +x towards +y.
    stop
        Whether the shape is opaque and its surroundings are clear.
    """

    def __init__(
        self,
        vertices: Points,
        *,
        center: ValuePair = (0.0, 0.0),
        angle: Value = 0.0,
        stop: bool = False,
    ) -> None: ...

class RegularAperture(Element):
    """Transmits a regular polygon, such as an iris, with one corner on +x.

    Parameters
    ----------
    radius : length above 0
        The distance from the centre to a corner.
    sides : at least 3 and at most 1000
        The number of sides.
    center : length
        The element's position.
    angle : angle
        The element's rotation, from +x towards +y.
    stop
        Whether the shape is opaque and its surroundings are clear.
    """

    def __init__(
        self,
        radius: Value,
        *,
        sides: Whole = 6,
        center: ValuePair = (0.0, 0.0),
        angle: Value = 0.0,
        stop: bool = False,
    ) -> None: ...

class Spider(Element):
    """Evenly spaced opaque vanes that run out from the centre, the first along +x.

    Parameters
    ----------
    width : length above 0
        The width of each vane.
    count : at least 1 and at most 64
        The number of vanes.
    center : length
        The element's position.
    angle : angle
        The element's rotation, from +x towards +y.
    """

    def __init__(
        self,
        width: Value,
        *,
        count: Whole = 4,
        center: ValuePair = (0.0, 0.0),
        angle: Value = 0.0,
    ) -> None: ...

class SegmentedAperture(Element):
    """Transmits rings of hexagonal segments, each with a piston and a tilt. The segments are
    numbered from the centre outwards, and in each ring from +x towards +y.

    Parameters
    ----------
    width : length above 0
        The flat-to-flat width of a segment.
    rings : at least 1 and at most 100
        The number of rings around the central segment.
    gap : length at least 0
        The width of the gap between neighbouring segments.
    central_segment
        Whether the central segment is present.
    pistons : length
        The optical path that each segment adds. Without it: 0.
    tilts : angle
        The tilt that each segment gives the light, in the element's own axes. Without it: 0.
    center : length
        The element's position.
    angle : angle
        The element's rotation, from +x towards +y.
    stop
        Whether the shape is opaque and its surroundings are clear.
    """

    def __init__(
        self,
        width: Value,
        *,
        rings: Whole = 1,
        gap: Value = 0.0,
        central_segment: bool = True,
        pistons: Numbers | None = None,
        tilts: Points | None = None,
        center: ValuePair = (0.0, 0.0),
        angle: Value = 0.0,
        stop: bool = False,
    ) -> None: ...

class GaussianApodizer(Element):
    """Multiplies the amplitude by a Gaussian or a super-Gaussian, exp(−(r/radius)^(2·order)).

    Parameters
    ----------
    radius : length above 0
        The radius at which the amplitude is 1/e.
    order : above 0
        The super-Gaussian order. An order of 1 gives a Gaussian, and a higher one a flatter
        top.
    center : length
        The element's position.
    """

    def __init__(
        self,
        radius: Value,
        *,
        order: Value = 1.0,
        center: ValuePair = (0.0, 0.0),
    ) -> None: ...

class TukeyApodizer(Element):
    """Transmits a disc whose amplitude falls to zero at the rim as a raised cosine.

    Parameters
    ----------
    radius : length above 0
        The radius at which the amplitude reaches zero.
    taper : above 0 and at most 1
        The fraction of the radius over which the amplitude falls. A taper of 1 gives a Hann
        window.
    center : length
        The element's position.
    """

    def __init__(
        self,
        radius: Value,
        *,
        taper: Value = 0.5,
        center: ValuePair = (0.0, 0.0),
    ) -> None: ...

class SiemensStar(Element):
    """Transmits the spokes of a Siemens star, the first of which is centred on +x.

    Parameters
    ----------
    radius : length above 0
        The star's radius.
    count : at least 2 and at most 360
        The number of clear spokes.
    center : length
        The element's position.
    angle : angle
        The element's rotation, from +x towards +y.
    stop
        Whether the shape is opaque and its surroundings are clear.
    """

    def __init__(
        self,
        radius: Value,
        *,
        count: Whole = 16,
        center: ValuePair = (0.0, 0.0),
        angle: Value = 0.0,
        stop: bool = False,
    ) -> None: ...

class BarTarget(Element):
    """Transmits one element of the 1951 USAF chart: three bars along x, and to their right three
    along y. Each bar is five times as long as it is wide.

    Parameters
    ----------
    period : length above 0
        The width of one line pair, which is a bar and a space.
    center : length
        The element's position.
    angle : angle
        The element's rotation, from +x towards +y.
    stop
        Whether the shape is opaque and its surroundings are clear.
    """

    def __init__(
        self,
        period: Value,
        *,
        center: ValuePair = (0.0, 0.0),
        angle: Value = 0.0,
        stop: bool = False,
    ) -> None: ...

class ThinLens(Element):
    """A thin lens. The grid need not resolve its phase.

    Parameters
    ----------
    focal_length : length other than 0
        The focal length, which is positive for a converging lens.
    profile : parabolic, ideal
        The lens's phase profile. The ideal one, exp(−ik(√(r² + f²) − f)), focuses collimated
        light perfectly. The parabolic one, exp(−ik r²/2f), has spherical aberration at a high
        numerical aperture.
    center : length
        The element's position.
    design_wavelength : length above 0
        The vacuum wavelength at which the other keys hold. At other wavelengths, the phase is
        that of the same physical element. Without it: the keys hold at every wavelength.
    index
        The refractive index of the element's material, which sets its dispersion. It needs a
        design wavelength. Without it: one optical path for all wavelengths.
    """

    def __init__(
        self,
        focal_length: Value,
        *,
        profile: Literal["parabolic", "ideal"] = 'ideal',
        center: ValuePair = (0.0, 0.0),
        design_wavelength: Value | None = None,
        index: MaterialLike | None = None,
    ) -> None: ...

class CylindricalLens(Element):
    """A thin lens that focuses along x alone. If its angle is a multiple of 90°, the grid need not
    resolve its phase.

    Parameters
    ----------
    focal_length : length other than 0
        The focal length, which is positive for a converging lens.
    center : length
        The element's position.
    angle : angle
        The element's rotation, from +x towards +y.
    design_wavelength : length above 0
        The vacuum wavelength at which the other keys hold. At other wavelengths, the phase is
        that of the same physical element. Without it: the keys hold at every wavelength.
    index
        The refractive index of the element's material, which sets its dispersion. It needs a
        design wavelength. Without it: one optical path for all wavelengths.
    profile : parabolic, ideal
        The lens's phase profile. The ideal one, exp(−ik(√(r² + f²) − f)), focuses collimated
        light perfectly. The parabolic one, exp(−ik r²/2f), has spherical aberration at a high
        numerical aperture.
    """

    def __init__(
        self,
        focal_length: Value,
        *,
        center: ValuePair = (0.0, 0.0),
        angle: Value = 0.0,
        design_wavelength: Value | None = None,
        index: MaterialLike | None = None,
        profile: Literal["parabolic", "ideal"] = 'ideal',
    ) -> None: ...

class ThickLens(Element):
    """A lens with two spherical surfaces. The light goes from the plane of its front vertex to
    that of its back vertex, as through a real_lens with an ideal coating.

    Parameters
    ----------
    index
        The refractive index of the lens.
    thickness : length above 0
        The centre thickness.
    front_radius : length other than 0
        The surface's radius of curvature, which is positive if the centre of curvature lies
        beyond the surface. Without it: flat.
    back_radius : length other than 0
        The surface's radius of curvature, which is positive if the centre of curvature lies
        beyond the surface. Without it: flat.
    output : length
        The grid of the result. Without it: the input's.
    """

    def __init__(
        self,
        index: MaterialLike,
        *,
        thickness: Value,
        front_radius: Value | None = None,
        back_radius: Value | None = None,
        output: Grid | Table | None = None,
    ) -> None: ...

class MicrolensArray(Element):
    """An infinite array of thin lenslets. One lenslet lies on the centre, and one row runs along
    x.

    Parameters
    ----------
    focal_length : length other than 0
        The focal length, which is positive for a converging lens.
    pitch : length above 0
        The centre-to-centre distance between neighbouring lenslets.
    lattice : square, hexagonal
        The arrangement of the lenslets.
    radius : length above 0
        The radius of a circular aperture on each lenslet. The array is opaque outside these
        apertures. Without it: the lenslets fill the plane.
    center : length
        The element's position.
    angle : angle
        The element's rotation, from +x towards +y.
    design_wavelength : length above 0
        The vacuum wavelength at which the other keys hold. At other wavelengths, the phase is
        that of the same physical element. Without it: the keys hold at every wavelength.
    index
        The refractive index of the element's material, which sets its dispersion. It needs a
        design wavelength. Without it: one optical path for all wavelengths.
    profile : parabolic, ideal
        The lens's phase profile. The ideal one, exp(−ik(√(r² + f²) − f)), focuses collimated
        light perfectly. The parabolic one, exp(−ik r²/2f), has spherical aberration at a high
        numerical aperture.
    """

    def __init__(
        self,
        focal_length: Value,
        *,
        pitch: Value,
        lattice: Literal["square", "hexagonal"] = 'square',
        radius: Value | None = None,
        center: ValuePair = (0.0, 0.0),
        angle: Value = 0.0,
        design_wavelength: Value | None = None,
        index: MaterialLike | None = None,
        profile: Literal["parabolic", "ideal"] = 'ideal',
    ) -> None: ...

class Prism(Element):
    """A wedge that thickens towards +x, and so bends the light that way by Snell's law. Its first
    face is perpendicular to the axis, and neither face reflects.

    Parameters
    ----------
    apex_angle : angle at least -1.5 and at most 1.5
        The angle between the two faces.
    index
        The refractive index of the prism.
    angle : angle
        The element's rotation, from +x towards +y.
    """

    def __init__(
        self,
        apex_angle: Value,
        *,
        index: MaterialLike,
        angle: Value = 0.0,
    ) -> None: ...

class Axicon(Element):
    """A thin cone, which bends light by Snell's law, and so makes a Bessel beam.

    Parameters
    ----------
    base_angle : angle at least -1.5 and at most 1.5
        The angle between the conical surface and the flat face. It is negative for a concave
        cone.
    index
        The refractive index of the cone.
    center : length
        The element's position.
    """

    def __init__(
        self,
        base_angle: Value,
        *,
        index: MaterialLike,
        center: ValuePair = (0.0, 0.0),
    ) -> None: ...

class SpiralPlate(Element):
    """Multiplies the field by exp(i·charge·θ), where the azimuth θ runs from 0 to 2π. The phase
    step lies along +x.

    Parameters
    ----------
    charge
        The topological charge, which need not be an integer.
    center : length
        The element's position.
    angle : angle
        The element's rotation, from +x towards +y.
    design_wavelength : length above 0
        The vacuum wavelength at which the other keys hold. At other wavelengths, the phase is
        that of the same physical element. Without it: the keys hold at every wavelength.
    index
        The refractive index of the element's material, which sets its dispersion. It needs a
        design wavelength. Without it: one optical path for all wavelengths.
    """

    def __init__(
        self,
        charge: Value = 1.0,
        *,
        center: ValuePair = (0.0, 0.0),
        angle: Value = 0.0,
        design_wavelength: Value | None = None,
        index: MaterialLike | None = None,
    ) -> None: ...

class ZonePlate(Element):
    """A Fresnel zone plate with a clear centre. Put an aperture before it to give it a rim.

    Parameters
    ----------
    focal_length : length above 0
        The focal length of the first diffraction order.
    zones : amplitude, phase
        The kind of zone plate: every second zone is either opaque or delays the light by half a
        wave.
    center : length
        The element's position.
    design_wavelength : length above 0
        The vacuum wavelength at which the other keys hold. At other wavelengths, the phase is
        that of the same physical element. Without it: the mean of the scene's wavelengths.
    index
        The refractive index of the element's material, which sets its dispersion. It needs a
        design wavelength. Without it: one optical path for all wavelengths.
    """

    def __init__(
        self,
        focal_length: Value,
        *,
        zones: Literal["amplitude", "phase"] = 'amplitude',
        center: ValuePair = (0.0, 0.0),
        design_wavelength: Value | None = None,
        index: MaterialLike | None = None,
    ) -> None: ...

class AmplitudeGrating(Element):
    """An amplitude grating with its lines along y.

    Parameters
    ----------
    period : length above 0
        The grating period along x.
    profile : binary, sinusoidal, blazed
        The shape of one period. A binary or sinusoidal grating has a crest at `center`. A
        blazed one has the middle of a ramp there, which rises towards +x.
    depth : at least 0 and at most 1
        The modulation depth. The amplitude transmission runs from 1 − depth to 1.
    duty_cycle : at least 0 and at most 1
        The fraction of each period in which a binary grating has its higher value.
    center : length
        The element's position.
    angle : angle
        The element's rotation, from +x towards +y.
    """

    def __init__(
        self,
        period: Value,
        *,
        profile: Literal["binary", "sinusoidal", "blazed"] = 'binary',
        depth: Value = 1.0,
        duty_cycle: Value = 0.5,
        center: ValuePair = (0.0, 0.0),
        angle: Value = 0.0,
    ) -> None: ...

class PhaseGrating(Element):
    """A phase grating with its lines along y.

    Parameters
    ----------
    period : length above 0
        The grating period along x.
    profile : binary, sinusoidal, blazed
        The shape of one period. A binary or sinusoidal grating has a crest at `center`. A
        blazed one has the middle of a ramp there, which rises towards +x.
    depth : angle
        The peak-to-valley phase. The phase runs from 0 to this value. Without it: 180°, or 360°
        if blazed.
    duty_cycle : at least 0 and at most 1
        The fraction of each period in which a binary grating has its higher value.
    center : length
        The element's position.
    angle : angle
        The element's rotation, from +x towards +y.
    design_wavelength : length above 0
        The vacuum wavelength at which the other keys hold. At other wavelengths, the phase is
        that of the same physical element. Without it: the keys hold at every wavelength.
    index
        The refractive index of the element's material, which sets its dispersion. It needs a
        design wavelength. Without it: one optical path for all wavelengths.
    """

    def __init__(
        self,
        period: Value,
        *,
        profile: Literal["binary", "sinusoidal", "blazed"] = 'binary',
        depth: Value | None = None,
        duty_cycle: Value = 0.5,
        center: ValuePair = (0.0, 0.0),
        angle: Value = 0.0,
        design_wavelength: Value | None = None,
        index: MaterialLike | None = None,
    ) -> None: ...

class Mask(Element):
    """Multiplies the field by a real or complex map.

    Parameters
    ----------
    transmission
        The amplitude transmission, which multiplies the field. It may also be a function of two
        arrays of coordinates, and of wavelength and index if it has such parameters.
    """

    def __init__(
        self,
        transmission: MapLike | Function,
    ) -> None: ...

class PhaseMask(Element):
    """Multiplies the field by exp(i·phase).

    Parameters
    ----------
    phase : angle
        The phase delay. It may also be a function of two arrays of coordinates, and of
        wavelength and index if it has such parameters.
    design_wavelength : length above 0
        The vacuum wavelength at which the other keys hold. At other wavelengths, the phase is
        that of the same physical element. Without it: the keys hold at every wavelength.
    index
        The refractive index of the element's material, which sets its dispersion. It needs a
        design wavelength. Without it: one optical path for all wavelengths.
    """

    def __init__(
        self,
        phase: MapLike | Function,
        *,
        design_wavelength: Value | None = None,
        index: MaterialLike | None = None,
    ) -> None: ...

class HeightMap(Element):
    """A thin surface relief, which multiplies the field by exp(2πi(index − n)·height/λ₀). Here n
    is the medium's index. For oblique light, each index is multiplied by the cosine of the
    ray's angle in that material.

    Parameters
    ----------
    height : length
        The height of the relief.
    index
        The refractive index of the relief, which may be complex to absorb.
    """

    def __init__(
        self,
        height: MapLike,
        *,
        index: MaterialLike,
    ) -> None: ...

class ScannedMask(Element):
    """Multiplies the field by a patch of a large map, transmission·exp(i·phase), at each of a
    batch of positions.

    Parameters
    ----------
    transmission
        The amplitude transmission. The map may have any size, and is 0 beyond its edges.
        Without it: 1.
    phase : angle
        The unwrapped phase delay. The map may have any size, and is 0 beyond its edges. Without
        it: 0.
    position : length
        The scan position: the point of the maps that lies on the optical axis.
    """

    def __init__(
        self,
        transmission: MapLike | None = None,
        *,
        phase: MapLike | None = None,
        position: ValuePair = (0.0, 0.0),
    ) -> None: ...

class Metasurface(Element):
    """A lattice of cells, such as pillars, whose response comes from a lookup table. The table is
    interpolated cubically in the cell's geometry and the wavelength. Each cell multiplies the
    field by its own entry at every angle of incidence, and does not couple to its neighbours.
    The plane is opaque outside the lattice.

    Parameters
    ----------
    geometry : length
        The geometric parameter of each cell, such as a pillar's width, in the same units as
        `geometries`.
    pitch : length above 0
        The centre-to-centre distance between neighbouring cells.
    geometries : length
        The geometric parameter for each column of the table, in increasing order. One that is
        no length is given as plain numbers.
    wavelengths : length above 0
        The vacuum wavelength for each row of the table, in increasing order. Without it: one
        row serves all wavelengths.
    transmission
        The table of amplitude transmissions, of shape (wavelengths, geometries). Without it:
        give `matrix` instead.
    matrix
        A table of Jones matrices, of shape (2, 2, wavelengths, geometries). Without it: give
        `transmission` instead.
    angle : angle
        The rotation of each cell's Jones matrix, from +x towards +y.
    focal_length : length other than 0
        The focal length of the ideal lens that the cells approximate. That lens's phase is
        treated analytically, and the cells' departure from it is averaged over the grid's
        pixels. Without it: the working grid resolves the cells.
    design_wavelength : length above 0
        The vacuum wavelength at which the other keys hold. At other wavelengths, the phase is
        that of the same physical element. Without it: the mean of the scene's wavelengths.
    """

    def __init__(
        self,
        geometry: MapLike,
        *,
        pitch: ValuePair,
        geometries: Numbers,
        wavelengths: Numbers | None = None,
        transmission: MapLike | None = None,
        matrix: MapLike | None = None,
        angle: MapLike = 0.0,
        focal_length: Value | None = None,
        design_wavelength: Value | None = None,
    ) -> None: ...

class SpatialLightModulator(Element):
    """A phase modulator whose pixels are independent of the grid. The plane is opaque outside its
    panel.

    Parameters
    ----------
    phase : angle
        The phase of each of the modulator's pixels. It is wrapped to between 0 and 2π.
    pitch : length above 0
        The pitch of the modulator's pixels.
    fill_factor : at least 0 and at most 1
        The fraction of a pixel's area that is active.
    gap_transmission : at least -1 and at most 1
        The amplitude transmission of the gaps between the active areas.
    levels : at least 0
        The number of phase levels in 2π. With 0, the phase is continuous.
    center : length
        The element's position.
    design_wavelength : length above 0
        The vacuum wavelength at which the other keys hold. At other wavelengths, the phase is
        that of the same physical element. Without it: the keys hold at every wavelength.
    """

    def __init__(
        self,
        phase: MapLike,
        *,
        pitch: ValuePair,
        fill_factor: Value = 1.0,
        gap_transmission: Value = 0.0,
        levels: Whole = 0,
        center: ValuePair = (0.0, 0.0),
        design_wavelength: Value | None = None,
    ) -> None: ...

class DeformableMirror(Element):
    """A mirror whose surface is a sum of Gaussian influence functions, one for each actuator. The
    path is unfolded. The mirror adds the optical path 2·h·cos θ, where h is the surface's
    displacement and θ is the angle of the ray there.

    Parameters
    ----------
    displacement : length
        The displacement of each actuator, positive away from the light.
    pitch : length above 0
        The distance between neighbouring actuators.
    coupling : above 0 and at most 0.9
        The inter-actuator coupling: the fraction of an actuator's displacement that appears at
        its neighbour.
    center : length
        The element's position.
    """

    def __init__(
        self,
        displacement: MapLike,
        *,
        pitch: ValuePair,
        coupling: Value = 0.15,
        center: ValuePair = (0.0, 0.0),
    ) -> None: ...

class Zernike(Element):
    """Adds the optical path Σ cⱼZⱼ inside a disc, and leaves the light outside it as it is.

    Parameters
    ----------
    radius : length above 0
        The disc's radius.
    noll : at least 1 and at most 5151
        The Noll indices of the terms. For example, 2 is the tilt 2ρ cos θ, and 11 is spherical
        aberration. Without it: use `ansi` or `fringe`.
    ansi : at least 0 and at most 5150
        The ANSI indices of the terms. For example, 1 is the tilt 2ρ sin θ, and 12 is spherical
        aberration. Without it: not used.
    fringe : at least 1 and at most 37
        The Fringe indices of the terms. For example, 9 is spherical aberration. Without it: not
        used.
    coefficients : length
        The coefficient of each term, as an optical path length.
    norm : rms, peak
        The normalisation: each polynomial has either an r.m.s. value of 1 or a peak of 1 on the
        rim. Published Fringe coefficients usually assume the peak.
    scale
        A factor on all of the coefficients.
    center : length
        The element's position.
    angle : angle
        The element's rotation, from +x towards +y.
    """

    def __init__(
        self,
        radius: Value,
        *,
        noll: Wholes | None = None,
        ansi: Wholes | None = None,
        fringe: Wholes | None = None,
        coefficients: Numbers,
        norm: Literal["rms", "peak"] = 'rms',
        scale: Value = 1.0,
        center: ValuePair = (0.0, 0.0),
        angle: Value = 0.0,
    ) -> None: ...

class Seidel(Element):
    """Adds the primary aberrations as an optical path inside a disc. ρ is the position in the
    pupil in units of the radius, and H is `field`.

    Parameters
    ----------
    radius : length above 0
        The pupil's radius.
    defocus : length
        W020, the coefficient of ρ².
    spherical : length
        W040, the coefficient of ρ⁴.
    coma : length
        W131, the coefficient of (H·ρ)ρ².
    astigmatism : length
        W222, the coefficient of (H·ρ)².
    field_curvature : length
        W220, the coefficient of H²ρ².
    distortion : length
        W311, the coefficient of H²(H·ρ).
    field
        The normalised field point H, which has the length 1 at the edge of the field of view.
    center : length
        The element's position.
    """

    def __init__(
        self,
        radius: Value,
        *,
        defocus: Value = 0.0,
        spherical: Value = 0.0,
        coma: Value = 0.0,
        astigmatism: Value = 0.0,
        field_curvature: Value = 0.0,
        distortion: Value = 0.0,
        field: ValuePair = (1.0, 0.0),
        center: ValuePair = (0.0, 0.0),
    ) -> None: ...

class Diffuser(Element):
    """Adds a random optical path with a normal distribution and a Gaussian correlation function.

    Parameters
    ----------
    path : length at least 0
        The r.m.s. optical path.
    correlation_length : length at least 0
        The distance at which the correlation falls to 1/e. With 0, the pixels are independent.
    seed : at least 0 and at most 1e+15
        The integer seed of the random screen.
    center : length
        The element's position.
    """

    def __init__(
        self,
        path: Value,
        *,
        correlation_length: Value,
        seed: Value = 0.0,
        center: ValuePair = (0.0, 0.0),
    ) -> None: ...

class Turbulence(Element):
    """A frozen layer of turbulent air with von Kármán's spectrum, which the wind carries along.

    Parameters
    ----------
    fried_parameter : length above 0
        The Fried parameter r₀ of this layer.
    outer_scale : length above 0
        The outer scale L₀. Without it: infinite, as in Kolmogorov's law.
    inner_scale : length at least 0
        The inner scale l₀.
    wind
        The wind velocity along x and y, in m/s.
    time : time
        The time for which the wind has moved the layer.
    seed : at least 0 and at most 1e+15
        The integer seed of the random screen.
    design_wavelength : length above 0
        The vacuum wavelength at which the other keys hold. At other wavelengths, the phase is
        that of the same physical element. Without it: the mean of the scene's wavelengths.
    waves_per_octave : at least 0 and at most 4096
        The number of random Fourier components in each octave of spatial frequency. They
        scatter the light into separate spots. With 0, the screen has a continuous spectrum.
    time_step : time
        The time between the repetitions of a repeat. With it, they all meet the same layer as
        the wind moves it. Without it: each repetition has a new layer.
    """

    def __init__(
        self,
        fried_parameter: Value,
        *,
        outer_scale: Value | None = None,
        inner_scale: Value = 0.0,
        wind: ValuePair = (0.0, 0.0),
        time: Value = 0.0,
        seed: Value = 0.0,
        design_wavelength: Value | None = None,
        waves_per_octave: Whole = 0,
        time_step: Value | None = None,
    ) -> None: ...

class LinearPolarizer(Element):
    """Projects the field on (cos angle, sin angle).

    Parameters
    ----------
    angle : angle
        The angle of the transmission axis, from +x towards +y.
    """

    def __init__(
        self,
        angle: MapLike,
    ) -> None: ...

class CircularPolarizer(Element):
    """Projects the field on one circular polarization.

    Parameters
    ----------
    handedness : counterclockwise, clockwise
        The handedness that is transmitted. Counterclockwise is (1, i), which turns from +x
        towards +y and has S3 > 0.
    """

    def __init__(
        self,
        handedness: Literal["counterclockwise", "clockwise"] = 'counterclockwise',
    ) -> None: ...

class Diattenuator(Element):
    """A partial linear polarizer.

    Parameters
    ----------
    angle : angle
        The angle of the polarizer's axis, from +x towards +y.
    transmittance_along : at least 0 and at most 1
        The power transmittance for light polarized along that axis.
    transmittance_across : at least 0 and at most 1
        The power transmittance for light polarized perpendicular to that axis.
    """

    def __init__(
        self,
        angle: MapLike,
        *,
        transmittance_along: Value = 1.0,
        transmittance_across: Value,
    ) -> None: ...

class Rotator(Element):
    """Rotates the polarization, as an optically active medium does.

    Parameters
    ----------
    angle : angle
        The angle of rotation, from +x towards +y.
    """

    def __init__(
        self,
        angle: MapLike,
    ) -> None: ...

class WavePlate(Element):
    """A linear retarder. It multiplies the component along its fast axis by exp(−iδ/2), and the
    perpendicular one by exp(+iδ/2).

    Parameters
    ----------
    retardance : angle
        The retardance δ between the fast and the slow axis.
    angle : angle
        The angle of the fast axis, from +x towards +y.
    design_wavelength : length above 0
        The vacuum wavelength at which the retardance holds. It then varies as 1/wavelength.
        Without it: the same retardance at every wavelength.
    """

    def __init__(
        self,
        retardance: MapLike,
        *,
        angle: MapLike,
        design_wavelength: Value | None = None,
    ) -> None: ...

class HalfWavePlate(Element):
    """A wave plate with a retardance of 180°.

    Parameters
    ----------
    angle : angle
        The angle of the fast axis, from +x towards +y.
    design_wavelength : length above 0
        The vacuum wavelength at which the retardance holds. It then varies as 1/wavelength.
        Without it: the same retardance at every wavelength.
    """

    def __init__(
        self,
        angle: MapLike,
        *,
        design_wavelength: Value | None = None,
    ) -> None: ...

class QuarterWavePlate(Element):
    """A wave plate with a retardance of 90°.

    Parameters
    ----------
    angle : angle
        The angle of the fast axis, from +x towards +y.
    design_wavelength : length above 0
        The vacuum wavelength at which the retardance holds. It then varies as 1/wavelength.
        Without it: the same retardance at every wavelength.
    """

    def __init__(
        self,
        angle: MapLike,
        *,
        design_wavelength: Value | None = None,
    ) -> None: ...

class VortexRetarder(Element):
    """A q-plate: a wave plate whose fast axis lies at q·φ + angle, at the azimuth φ.

    Parameters
    ----------
    q
        The plate's topological charge. Circular light gains a vortex of charge ±2q, and q = 0.5
        turns x polarization into radial polarization.
    angle : angle
        The angle of the fast axis at φ = 0.
    center : length
        The vortex's position.
    retardance : angle
        The retardance δ between the fast and the slow axis.
    design_wavelength : length above 0
        The vacuum wavelength at which the retardance holds. It then varies as 1/wavelength.
        Without it: the same retardance at every wavelength.
    """

    def __init__(
        self,
        q: Value,
        *,
        angle: Value = 0.0,
        center: ValuePair = (0.0, 0.0),
        retardance: Value = 3.141592653589793,
        design_wavelength: Value | None = None,
    ) -> None: ...

class GeometricPhaseLens(Element):
    """A Pancharatnam–Berry lens: a wave plate whose fast axis lies at an angle of half the phase
    of a thin lens. It focuses counterclockwise light, defocuses clockwise light, and reverses
    the handedness of both.

    Parameters
    ----------
    focal_length : length other than 0
        The focal length for counterclockwise light.
    center : length
        The lens's position.
    retardance : angle
        The retardance δ. The fraction cos²(δ/2) of the power passes unchanged.
    design_wavelength : length above 0
        The vacuum wavelength at which the focal length and the retardance hold. Both then vary
        as 1/wavelength. Without it: both are the same at every wavelength.
    profile : parabolic, ideal
        The lens's phase profile. The ideal one, exp(−ik(√(r² + f²) − f)), focuses collimated
        light perfectly. The parabolic one, exp(−ik r²/2f), has spherical aberration at a high
        numerical aperture.
    """

    def __init__(
        self,
        focal_length: Value,
        *,
        center: ValuePair = (0.0, 0.0),
        retardance: Value = 3.141592653589793,
        design_wavelength: Value | None = None,
        profile: Literal["parabolic", "ideal"] = 'ideal',
    ) -> None: ...

class LiquidCrystal(Element):
    """A thin nematic cell, with or without twist. Its phase is relative to that of the same
    thickness of the medium, and oblique light crosses it along its local rays.

    Parameters
    ----------
    thickness : length at least 0
        The thickness of the liquid-crystal layer.
    index
        The ordinary refractive index.
    extraordinary_index
        The extraordinary refractive index, for a field along the director.
    angle : angle
        The azimuth of the director at the entrance face, from +x towards +y.
    elevation : angle
        The tilt of the director out of the cell's plane, as a voltage sets it. At 90°, the cell
        has no retardance at normal incidence.
    twist : angle
        The angle through which the director rotates from the entrance to the exit.
    """

    def __init__(
        self,
        thickness: Value,
        *,
        index: MaterialLike,
        extraordinary_index: MaterialLike,
        angle: MapLike = 0.0,
        elevation: MapLike = 0.0,
        twist: MapLike = 0.0,
    ) -> None: ...

class JonesMatrix(Element):
    """Applies a Jones matrix at each pixel: outᵢ = Σⱼ Jᵢⱼ inⱼ.

    Parameters
    ----------
    matrix
        The Jones matrix, as [[a, b], [c, d]] or as a map of shape (2, 2, ny, nx).
    """

    def __init__(
        self,
        matrix: MapLike,
    ) -> None: ...

class PolarizationMatrix(Element):
    """Applies a 3 × 3 matrix to Ex, Ey and Ez at each pixel. Light of two components enters with
    the Ez that they imply, and leaves with three.

    Parameters
    ----------
    matrix
        The matrix, as three rows of three or as a map of shape (3, 3, ny, nx).
    """

    def __init__(
        self,
        matrix: MapLike,
    ) -> None: ...

class MuellerMatrix(Element):
    """Records the Mueller matrix of a group of steps. The incoming light must be scalar. It
    supplies the beam profile, and passes on unchanged.

    Parameters
    ----------
    name
        The prefix NAME of four Stokes records. NAME_j is column j of the matrix: the output for
        a unit of Sj at the input.
    steps
        The steps to measure. They must not contain a record.
    sum
        The axes over which the matrix is summed incoherently: any of z, wavelength (with the
        weights) and batch.
    """

    def __init__(
        self,
        name: str,
        *,
        steps: Steps,
        sum: Axis | Sequence[Axis] = [],
    ) -> None: ...

class BeamSplitter(Element):
    """A lossless beam splitter, which mixes the light with the beam in an arm. Its amplitude
    transmission is √(1 − R) and its reflection i√R, from either side and for every
    polarization.

    Parameters
    ----------
    arm
        The name of the arm that receives the reflected beam. Any light that is already in that
        arm enters by the second port. Without it: the reflection is lost.
    reflectance : at least 0 and at most 1
        The fraction R of the power that is reflected.
    """

    def __init__(
        self,
        arm: str | None = None,
        *,
        reflectance: Value = 0.5,
    ) -> None: ...

class PolarizingBeamSplitter(Element):
    """A polarizing beam splitter, which mixes the light with the beam in an arm. The component
    along its axis is transmitted, and the perpendicular one is reflected with the factor i.

    Parameters
    ----------
    arm
        The name of the arm that receives the reflected beam. Any light that is already in that
        arm enters by the second port. Without it: the reflection is lost.
    angle : angle
        The angle of the transmitted polarization, from +x towards +y.
    """

    def __init__(
        self,
        arm: str | None = None,
        *,
        angle: Value = 0.0,
    ) -> None: ...

class Arm(Element):
    """Takes the beam in a named arm through a list of steps. The main beam passes on unchanged.

    Parameters
    ----------
    arm
        The arm's name.
    steps
        The steps in the arm. If the arm is dark, the first step must be a source or bring in
        another arm's light.
    """

    def __init__(
        self,
        arm: str,
        *,
        steps: Steps,
    ) -> None: ...

class Join(Element):
    """Adds an arm's field to the light, and leaves the arm dark.

    Parameters
    ----------
    arm
        The arm's name.
    """

    def __init__(
        self,
        arm: str,
    ) -> None: ...

class Mirror(Element):
    """A metal mirror that faces the light. The axes follow the light, so z and x are reversed and
    y stays.

    Parameters
    ----------
    reflectance : at least 0 and at most 1
        The power reflectance R. A scalar field and Ey are multiplied by −√R.
    focal_length : length other than 0
        The focal length of a paraboloidal mirror, which is positive if it is concave. Without
        it: flat.
    tilt : angle at least -0.785398 and at most 0.785398
        The tilt of the mirror's normal. It deflects each ray by twice this angle, towards the
        new +x and +y.
    flip
        Whether x is reversed. With false, the path is unfolded, and every component is simply
        multiplied by −√R.
    """

    def __init__(
        self,
        reflectance: Value = 1.0,
        *,
        focal_length: Value | None = None,
        tilt: ValuePair = (0.0, 0.0),
        flip: bool = True,
    ) -> None: ...

class Repeat(Element):
    """Runs a group of steps several times. Each repetition draws new random screens and noise.

    Parameters
    ----------
    count : at least 0 and at most 1e+09
        The number of repetitions.
    steps
        The steps to repeat. A record among them stores the repetitions along z.
    """

    def __init__(
        self,
        count: Whole = 1,
        *,
        steps: Steps,
    ) -> None: ...

class SteadyState(Element):
    """The field u that circulates in a driven resonator: u = drive + round trip of u. The incoming
    light is the drive, taken just inside the input mirror.

    Parameters
    ----------
    steps
        The steps of one round trip. A record among them sees the steady field.
    tolerance : at least 0 and at most 0.1
        The convergence tolerance. The iteration stops when a round trip changes the field by
        less than this fraction of the drive, or only by rounding.
    max_trips : at least 1 and at most 1e+09
        The largest number of round trips. The run fails if the field has not settled by then.
    """

    def __init__(
        self,
        steps: Steps,
        *,
        tolerance: Number = 1e-05,
        max_trips: Whole = 10000,
    ) -> None: ...

class Pad(Element):
    """Widens the window with zeros. Every sample keeps its position.

    Parameters
    ----------
    size : at least 1 and at most 1e+08
        The size of the new window, in samples.
    """

    def __init__(
        self,
        size: WholePair,
    ) -> None: ...

class Crop(Element):
    """Keeps a part of the window. Every sample keeps its position.

    Parameters
    ----------
    size : at least 1 and at most 1e+08
        The size of the new window, in samples.
    center : length
        The centre of the new window, which is rounded to the nearest sample. It cannot be a
        batch. Without it: the input's.
    """

    def __init__(
        self,
        size: WholePair,
        *,
        center: ValuePair | None = None,
    ) -> None: ...

class Shift(Element):
    """Moves the field sideways. Its grid stays where it is.

    Parameters
    ----------
    offset : length
        The displacement. A whole number of samples is exact, and any remainder is interpolated.
    """

    def __init__(
        self,
        offset: ValuePair,
    ) -> None: ...

class Flip(Element):
    """Mirrors the field and its window about the optical axis. Flipping x also negates Ex, and
    flipping y negates Ey.

    Parameters
    ----------
    axes
        The axes to reverse: x, y or both.
    """

    def __init__(
        self,
        axes: Axis | Sequence[Axis] = ['x'],
    ) -> None: ...

class Resample(Element):
    """Interpolates the field onto another grid, treating it as band-limited.

    Parameters
    ----------
    output : length
        The new grid: size, pitch and center. Any that you leave out keep the input's values.
    """

    def __init__(
        self,
        output: Grid | Table,
    ) -> None: ...

class KerrPhase(Element):
    """Multiplies the field by exp(2πi·n₂·I·thickness/λ₀), where I is its intensity.

    Parameters
    ----------
    nonlinear_index
        The nonlinear index n₂, which is the change of refractive index per unit of intensity.
    thickness : length at least 0
        The thickness of the Kerr medium. The step does not advance z by it.
    """

    def __init__(
        self,
        nonlinear_index: Value,
        *,
        thickness: Value,
    ) -> None: ...

class SaturableGain(Element):
    """A thin sheet with saturable gain or absorption. It multiplies the intensity I by the factor
    G that solves ln G + (G − 1)·I/saturation_intensity = gain.

    Parameters
    ----------
    gain : at least -1000 and at most 50
        The natural logarithm of the small-signal power gain. A negative value gives a saturable
        absorber.
    saturation_intensity : above 0
        The intensity at which the medium's gain coefficient is halved.
    """

    def __init__(
        self,
        gain: MapLike,
        *,
        saturation_intensity: Value,
    ) -> None: ...

class ThinSample(Element):
    """Multiplies the field by exp(2πi·(index − n)·thickness/λ₀), where n is the medium's index.
    For oblique light, each index is multiplied by the cosine of the ray's angle in that
    material.

    Parameters
    ----------
    index
        The sample's refractive index. A positive imaginary part absorbs.
    thickness : length at least 0
        The thickness of the sample. The step does not advance z by it.
    """

    def __init__(
        self,
        index: MapLike | MaterialLike,
        *,
        thickness: MapLike,
    ) -> None: ...

class Multislice(Element):
    """A thick sample, as slices of refractive index. The light leaves on its back face.

    Parameters
    ----------
    index
        The sample's refractive index. A positive imaginary part absorbs.
    slice_thickness : length above 0
        The thickness of one slice.
    slices : at least 1 and at most 100000
        The number of identical slices, if the sample is given by a constant or by a map without
        a z axis.
    boundary : open, periodic
        The transverse boundary. With open, the medium surrounds the sample. With periodic, the
        window repeats, which is several times as fast.
    model : auto, split_step, wide_angle, full_wave
        The model of propagation inside the sample. With auto, it is the cheapest one that meets
        the accuracy, but never full_wave. Only full_wave gives reflected light.
    reflected
        The name of the arm that receives the reflected light, for the full_wave model. That
        light's x is reversed, as by a mirror. Without it: the reflection is lost.
    inside
        The name of a record of the field in every voxel, for the full_wave model. Without it:
        no record.
    voxel_size : length above 0
        The longest side of the voxels of the full_wave model. Without it: as the accuracy
        needs.
    max_iterations : at least 1 and at most 1e+07
        The iteration limit of the full_wave model. The run fails if the solver needs more.
    """

    def __init__(
        self,
        index: MapLike | MaterialLike,
        *,
        slice_thickness: Value,
        slices: Whole = 1,
        boundary: Literal["open", "periodic"] = 'open',
        model: Literal["auto", "split_step", "wide_angle", "full_wave"] = 'auto',
        reflected: str | None = None,
        inside: str | None = None,
        voxel_size: Number | None = None,
        max_iterations: Whole = 10000,
    ) -> None: ...

class BirefringentMultislice(Element):
    """A thick anisotropic sample, as slices of permittivity. It acts on Ex and Ey, and Ez follows
    from them.

    Parameters
    ----------
    permittivity
        The relative permittivity tensor, as three rows of three or as a map of shape (3, 3, nz,
        ny, nx).
    slice_thickness : length above 0
        The thickness of one slice.
    slices : at least 1 and at most 100000
        The number of identical slices, if the sample is given by a constant or by a map without
        a z axis.
    boundary : open, periodic
        The transverse boundary. With open, the medium surrounds the sample. With periodic, the
        window repeats, which is several times as fast.
    walk_off
        Whether to include the walk-off that an oblique optic axis causes. With false, the model
        is the split step, which is several times as fast.
    model : auto, split_step, wide_angle, full_wave
        The model of propagation inside the sample. With auto, it is the cheapest one that meets
        the accuracy, but never full_wave. Only full_wave gives reflected light.
    reflected
        The name of the arm that receives the reflected light, for the full_wave model. That
        light's x is reversed, as by a mirror. Without it: the reflection is lost.
    inside
        The name of a record of the field in every voxel, for the full_wave model. Without it:
        no record.
    voxel_size : length above 0
        The longest side of the voxels of the full_wave model. Without it: as the accuracy
        needs.
    max_iterations : at least 1 and at most 1e+07
        The iteration limit of the full_wave model. The run fails if the solver needs more.
    """

    def __init__(
        self,
        permittivity: MapLike,
        *,
        slice_thickness: Value,
        slices: Whole = 1,
        boundary: Literal["open", "periodic"] = 'open',
        walk_off: bool = True,
        model: Literal["auto", "split_step", "wide_angle", "full_wave"] = 'auto',
        reflected: str | None = None,
        inside: str | None = None,
        voxel_size: Number | None = None,
        max_iterations: Whole = 10000,
    ) -> None: ...

class Bead(Element):
    """A sphere, isotropic or uniaxial. The light goes from the plane of its front pole to that of
    its back pole.

    Parameters
    ----------
    radius : length above 0
        The sphere's radius. The step advances z by twice this.
    center : length
        The sphere's position.
    index
        The sphere's refractive index, or its ordinary index if it is uniaxial.
    extraordinary_index
        The extraordinary refractive index, for a field along the optic axis. Without it:
        isotropic.
    angle : angle
        The azimuth of the optic axis, from +x towards +y.
    elevation : angle
        The tilt of the optic axis out of the x–y plane, towards +z.
    slices : at least 0 and at most 100000
        The number of slices in a one-way model. With 0, there are as many as the grid resolves.
    boundary : open, periodic
        The transverse boundary. With open, the medium surrounds the sample. With periodic, the
        window repeats, which is several times as fast.
    model : auto, split_step, wide_angle, full_wave
        The model of propagation inside the sample. With auto, it is the cheapest one that meets
        the accuracy, but never full_wave. Only full_wave gives reflected light.
    reflected
        The name of the arm that receives the reflected light, for the full_wave model. That
        light's x is reversed, as by a mirror. Without it: the reflection is lost.
    inside
        The name of a record of the field in every voxel, for the full_wave model. Without it:
        no record.
    voxel_size : length above 0
        The longest side of the voxels of the full_wave model. Without it: as the accuracy
        needs.
    max_iterations : at least 1 and at most 1e+07
        The iteration limit of the full_wave model. The run fails if the solver needs more.
    """

    def __init__(
        self,
        radius: Value,
        *,
        center: ValuePair = (0.0, 0.0),
        index: MaterialLike,
        extraordinary_index: MaterialLike | None = None,
        angle: Value = 0.0,
        elevation: Value = 0.0,
        slices: Whole = 0,
        boundary: Literal["open", "periodic"] = 'open',
        model: Literal["auto", "split_step", "wide_angle", "full_wave"] = 'auto',
        reflected: str | None = None,
        inside: str | None = None,
        voxel_size: Number | None = None,
        max_iterations: Whole = 10000,
    ) -> None: ...

class FluorescentVolume(Element):
    """A volume of mutually incoherent, isotropic emitters, whose light starts at its back face.
    Sum the intensity over batch to get the total.

    Parameters
    ----------
    brightness
        The power that each voxel emits into the forward half space, divided by dx·dy. It must
        be real.
    index
        The refractive index of the sample around the emitters, as in multislice. Without it:
        the medium's.
    slice_thickness : length above 0
        The thickness of one slice.
    draws : at least 0 and at most 10000
        The number of draws of random phases, which fill the batch axis. The speckle contrast
        falls as 1/√draws. With 0, there are 1/accuracy² draws, or one batch entry for each
        bright voxel if that is fewer.
    seed : at least 0
        The seed of the random phases.
    boundary : open, periodic
        The transverse boundary. With open, the medium surrounds the sample. With periodic, the
        window repeats, which is several times as fast.
    model : auto, split_step, wide_angle, full_wave
        The model of propagation through an index that varies in x or y. With auto, it is
        full_wave if the boundary is open and the solver's voxels fit in grid_limit. The one-way
        models are much faster, and neglect reflections.
    """

    def __init__(
        self,
        brightness: MapLike,
        *,
        index: MapLike | MaterialLike | None = None,
        slice_thickness: Value,
        draws: Whole = 0,
        seed: Whole = 0,
        boundary: Literal["open", "periodic"] = 'open',
        model: Literal["auto", "split_step", "wide_angle", "full_wave"] = 'auto',
    ) -> None: ...

class Propagate(Element):
    """Propagates the light through free space, forward or backward, to one plane or many.

    Parameters
    ----------
    distance : length
        The propagation distance, which is negative for a backward step. Several distances fill
        the z axis.
    method : auto, angular_spectrum, rayleigh_sommerfeld, scalable_angular_spectrum, fresnel, fraunhofer
        The propagation method. With auto, it is the cheapest one that meets the tolerance. A
        named method warns outside its range of validity.
    boundary : open, periodic
        The transverse boundary. With open, no light wraps around. With periodic, the window
        repeats.
    padding : at least 1 and at most 1000
        The size of the padded window along each axis, as a multiple of the input's size.
        Without it: as much as the tolerance needs.
    output : length
        The grid of the result: size, pitch and center. Without it: the input's size, pitch and
        center.
    tolerance : above 0 and at most 0.5
        The largest relative L2 error that is allowed. Without it: 1e-4 in single precision,
        1e-8 in double.
    """

    def __init__(
        self,
        distance: Numbers,
        *,
        method: Literal["auto", "angular_spectrum", "rayleigh_sommerfeld", "scalable_angular_spectrum", "fresnel", "fraunhofer"] = 'auto',
        boundary: Literal["open", "periodic"] = 'open',
        padding: Number | None = None,
        output: Grid | Table | None = None,
        tolerance: Number | None = None,
    ) -> None: ...

class TiltedPlane(Element):
    """Propagates the light through free space to a tilted plane. The result's coordinates and
    components refer to that plane's own axes.

    Parameters
    ----------
    tilt : angle at least -1.5708 and at most 1.5708
        The tilt angles of the plane's normal, whose sines are its direction cosines along x and
        y. A source with the same tilt meets the plane at normal incidence.
    distance : length
        The distance to the point where the plane crosses the axis. Several distances fill the z
        axis.
    output : length
        The grid of the result: size, pitch and center. Without it: the input's size, pitch and
        center.
    """

    def __init__(
        self,
        tilt: ValuePair,
        *,
        distance: Numbers = 0.0,
        output: Grid | Table | None = None,
    ) -> None: ...

class Interface(Element):
    """A flat boundary to another medium. Each plane wave is multiplied by its Fresnel transmission
    coefficients and by √(n₂/n₁). Scalar light takes the coefficient for s polarization.

    Parameters
    ----------
    index
        The refractive index of the medium behind the boundary, which must not absorb.
    """

    def __init__(
        self,
        index: MaterialLike,
    ) -> None: ...

class LongitudinalField(Element):
    """Adds the component Ez that makes each plane wave transverse. It is −(fx·Ex + fy·Ey)/w, where
    fx, fy and w are the spatial frequencies along x, y and z.
    """

    def __init__(
        self,
    ) -> None: ...

class TransferFunction(Element):
    """Multiplies the light's angular spectrum by a map. Entry i of n belongs to the spatial
    frequency (i − floor(n/2))/(n·pitch).

    Parameters
    ----------
    transfer
        The transfer function, which multiplies every component. A map needs at least as many
        samples as the grid has. It may also be a function of two arrays of coordinates, and of
        wavelength and index if it has such parameters. Without it: give `matrix` instead.
    matrix
        A Jones matrix for each frequency: a map of shape (2, 2, ny, nx). Without it: give
        `transfer` instead.
    boundary : open, periodic
        The transverse boundary. With open, light that leaves the window is lost. With periodic,
        the field repeats with the size of the map.
    """

    def __init__(
        self,
        transfer: MapLike | Function | None = None,
        *,
        matrix: MapLike | None = None,
        boundary: Literal["open", "periodic"] = 'open',
    ) -> None: ...

class AbsorbingBorder(Element):
    """Fades the light to zero towards the window's edges. At a distance s from an edge, up to s =
    width, it multiplies the amplitude by sin²(πs/(2·width)).

    Parameters
    ----------
    width : length at least 0
        The width of the border, which is at most half of the window's. A width of 0 leaves that
        axis unchanged.
    """

    def __init__(
        self,
        width: ValuePair,
    ) -> None: ...

class FourierLens(Element):
    """Takes the field u from a lens's front focal plane to its back focal plane. The result is the
    Fourier transform exp(2ikf)/(iλf)·∫u·exp(−i2π r·r′/λf) d²r.

    Parameters
    ----------
    focal_length : length other than 0
        The focal length f.
    output : length
        The grid of the result: size, pitch and center. Without it: the input's size, centred on
        the axis, with the pitch λf/(size·pitch) of the shortest wavelength.
    """

    def __init__(
        self,
        focal_length: Value,
        *,
        output: Grid | Table | None = None,
    ) -> None: ...

class Abcd(Element):
    """Any paraxial system that takes a ray (x, θ) to (a·x + b·θ, c·x + d·θ), with a·d − b·c = 1.
    Pairs give x and y their own matrices.

    Parameters
    ----------
    a
        The ray matrix's element A, which is the magnification if b = 0.
    b : length
        The ray matrix's element B, which is 0 between an object and its image.
    c
        The ray matrix's element C, in 1/m. It is −1/f for a lens.
    d
        The ray matrix's element D, which is the angular magnification if c = 0.
    length : length
        The path L along the axis, which gives the factor exp(ikL).
    output : length
        The grid of the result: size, pitch and center. Without it: the input's size, a times
        its center, and the greater of |a|·pitch and λ|b|/(size·pitch).
    """

    def __init__(
        self,
        a: ValuePair = (1.0, 1.0),
        *,
        b: ValuePair = (0.0, 0.0),
        c: ValuePair = (0.0, 0.0),
        d: ValuePair = (1.0, 1.0),
        length: Value = 0.0,
        output: Grid | Table | None = None,
    ) -> None: ...

class HighNaFocus(Element):
    """The vector field near the focus of an aplanatic objective, from Ex and Ey in its pupil. The
    light's medium is the immersion medium, and a cover slip and a sample may follow it.

    Parameters
    ----------
    focal_length : length above 0
        The objective's focal length f as a catalogue gives it. The pupil's radius is f·na.
    na : above 0
        The numerical aperture, at most the medium's index.
    defocus : length
        The axial distance from the nominal focus to the result. Several values fill the z axis.
    output : length
        The grid of the result: size, pitch and center. Without it: the input's size, centred on
        the axis, with a pitch of λ₀/(4·na) or that of a fourier_lens if it is finer.
    sample_index
        The refractive index of the sample medium, in which the result lies. Without it: the
        immersion's.
    depth : length
        The distance from the sample's surface to the nominal focus.
    cover_index
        The refractive index of the cover slip. Without it: the immersion's.
    cover_thickness : length at least 0
        The thickness of the cover slip.
    design_cover_index
        The refractive index of the cover slip that the objective is corrected for. Without it:
        cover_index.
    design_cover_thickness : length at least 0
        The thickness of the cover slip that the objective is corrected for. Without it:
        cover_thickness.
    """

    def __init__(
        self,
        focal_length: Value,
        *,
        na: Value,
        defocus: Numbers = 0.0,
        output: Grid | Table | None = None,
        sample_index: MaterialLike | None = None,
        depth: Value = 0.0,
        cover_index: MaterialLike | None = None,
        cover_thickness: Value = 0.0,
        design_cover_index: MaterialLike | None = None,
        design_cover_thickness: Value | None = None,
    ) -> None: ...

class RealLens(Element):
    """A lens or a telescope from its prescription, with all of its aberrations. The light arrives
    on the plane of the first vertex. It ends behind the last vertex, at the distance of that
    surface's thickness.

    Parameters
    ----------
    surfaces
        The surfaces, in the order in which the light meets them. Without it: those of the file.
    coating : ideal, none
        The coating of the surfaces that have no films. An ideal coating loses no power. With
        none, the Fresnel coefficients of bare glass apply.
    films
        The thin films on each face between glass and the surrounding medium, listed from the
        outside in. Without it: none.
    defocus : length
        An extra distance that is added to the last surface's thickness. Several values fill the
        z axis.
    output : length
        The grid of the result: size, pitch and center. Without it: the input's size, centred on
        the chief ray, with a pitch that resolves a focus or else scales with the beam.
    file
        A Zemax file, `.zmx`, in place of `surfaces`. It is read from its surface 1 to its image
        surface. Without it: the surfaces are listed.
    glasses
        Materials for the file's glasses, by their names. Without it: the built-in ones.
    catalogues
        Glass catalogues, `.agf`, to search before the built-in ones. Without it: none.
    """

    def __init__(
        self,
        surfaces: Parts | None = None,
        *,
        coating: Literal["ideal", "none"] = 'ideal',
        films: Parts | None = None,
        defocus: Numbers = 0.0,
        output: Grid | Table | None = None,
        file: FilePath | None = None,
        glasses: Mapping[str, MaterialLike] | None = None,
        catalogues: FilePath | Sequence[FilePath] | None = None,
    ) -> None: ...

class Record(Element):
    """Stores a quantity of the light in the result. The light passes on unchanged.

    Parameters
    ----------
    name
        The record's name in the result.
    quantity : field, intensity, stokes, power, amplitude, phase, ellipse, degree_of_polarization, xz_section, yz_section, centroid, width, m_squared, encircled_energy, mtf, image, strehl, overlap, zernike, far_field
        The quantity to store.
    sum
        The axes over which the light is summed incoherently before it is measured: any of z,
        wavelength (with the weights) and batch.
    center : length
        The point that a section passes through, or the centre of the disc or of the Gaussian
        mode.
    radius : length above 0
        The radius of the disc for encircled_energy and zernike. Without it: required for
        encircled_energy and zernike.
    rings : at least 1 and at most 256
        The number of equally spaced radii, up to `radius`, at which encircled_energy is
        measured.
    last_noll : at least 2 and at most 120
        The highest Noll index of the zernike fit, which starts at index 2.
    waist : length above 0
        The waist of a Gaussian mode for overlap. Without it: overlap needs `mode` instead.
    mode
        The field of a mode for overlap. Without it: overlap needs `waist` instead.
    object : at least 0
        The brightness of an incoherent object, at the grid's pitch and of any size. It is
        convolved with the light's intensity, which serves as the point spread function. A
        three-dimensional object has one slice for each z plane of the light. Without it:
        required for image.
    focal_stack
        Whether to move the object through the focus. Each slice then lies in the light's middle
        plane in turn, and the images lie along the batch axis. It needs a sum over z.
    every : above 0
        The interval between the repetitions of a repeat that are stored, along z. With 10, they
        are the 10th, the 20th and so on.
    output
        The grid of a far_field, in direction cosines: size, pitch and center. Without it: the
        grid's size, centred on the axis, with the pitch λ/(size·pitch) of the shortest
        wavelength.
    diameter : length above 0
        The aperture diameter D. With it, a far_field's directions and its `output` are in units
        of λ/D, at the mean wavelength. Without it: the directions are direction cosines.
    relative_to
        The name of an earlier record, by which this one is divided. That record is broadcast
        along the axes that it lacks. Without it: no division.
    """

    def __init__(
        self,
        name: str,
        *,
        quantity: Literal["field", "intensity", "stokes", "power", "amplitude", "phase", "ellipse", "degree_of_polarization", "xz_section", "yz_section", "centroid", "width", "m_squared", "encircled_energy", "mtf", "image", "strehl", "overlap", "zernike", "far_field"] = 'field',
        sum: Axis | Sequence[Axis] = [],
        center: ValuePair = (0.0, 0.0),
        radius: Value | None = None,
        rings: Whole = 1,
        last_noll: Whole = 15,
        waist: Value | None = None,
        mode: MapLike | None = None,
        object: MapLike | None = None,
        focal_stack: bool = False,
        every: Whole = 1,
        output: Grid | Table | None = None,
        diameter: Number | None = None,
        relative_to: str | None = None,
    ) -> None: ...

class Camera(Element):
    """Stores the counts of a sensor's pixels. It takes the flux to be in W/m², and adds the
    wavelengths with their weights. The light passes on unchanged.

    Parameters
    ----------
    name
        The record's name in the result.
    output : length
        The sensor's grid of pixels: size, pitch and center. Without it: the light's pitch and
        center, and as many pixels as its window holds.
    fill_factor : above 0 and at most 1
        The fraction of a pixel's area, at its centre, that is sensitive.
    sum
        The axes, z or batch, over which the light is added into one exposure.
    object : at least 0
        The brightness of an incoherent object, at the grid's pitch and of any size. It is
        convolved with the light's intensity, which serves as the point spread function. A
        three-dimensional object has one slice for each z plane of the light. Without it: the
        camera sees the light itself.
    focal_stack
        Whether to move the object through the focus. Each slice then lies in the light's middle
        plane in turn, and the images lie along the batch axis. It needs a sum over z.
    exposure : time at least 0
        The exposure time.
    quantum_efficiency : at least 0 and at most 1
        The number of electrons per photon: one value, or one for each wavelength. Without it:
        1.
    dark_current : at least 0
        The dark current, in electrons per second per pixel.
    shot_noise
        Whether the number of electrons, including those of the dark current, is drawn from a
        Poisson distribution.
    full_well : above 0
        The full-well capacity of a pixel, in electrons. Without it: no limit.
    read_noise : at least 0
        The standard deviation of the Gaussian read noise, in electrons.
    gain : above 0
        The conversion gain, in counts per electron.
    offset
        The bias that is added to every pixel, in counts.
    bits : at least 0 and at most 24
        The bit depth. The counts are rounded, and clipped to between 0 and 2^bits − 1. With 0,
        they are neither rounded nor clipped.
    seed : at least 0
        The seed of the noise.
    every : above 0
        The interval between the repetitions of a repeat that are stored, along z. With 10, they
        are the 10th, the 20th and so on.
    """

    def __init__(
        self,
        name: str,
        *,
        output: Grid | Table | None = None,
        fill_factor: Number = 1.0,
        sum: Axis | Sequence[Axis] = [],
        object: MapLike | None = None,
        focal_stack: bool = False,
        exposure: Value = 1.0,
        quantum_efficiency: Numbers | None = None,
        dark_current: Value = 0.0,
        shot_noise: bool = True,
        full_well: Value | None = None,
        read_noise: Value = 0.0,
        gain: Value = 1.0,
        offset: Value = 0.0,
        bits: Whole = 0,
        seed: Whole = 0,
        every: Whole = 1,
    ) -> None: ...

class Surface(Element):
    """One surface of a real_lens. Its sag is c·r²/(1 + √(1 − (1 + conic)·c²r²)) + quadratic·r² +
    the even terms, with c = 1/radius.

    Parameters
    ----------
    radius : length other than 0
        The radius of curvature, which is positive if the centre of curvature lies towards +z.
        Without it: flat.
    thickness : length
        The distance to the next vertex. It is negative after an odd number of mirrors.
    index
        The refractive index of the medium behind the surface. Without it: the medium in front
        of the lens, or for a mirror the medium before it.
    conic
        The conic constant, which is 0 for a sphere and −1 for a paraboloid.
    even
        The even aspheric coefficients of r⁴, r⁶, …, in SI units. Without it: none.
    quadratic
        The coefficient of r², in 1/m.
    mirror
        Whether the surface is a mirror.
    focal_length : length other than 0
        The focal length in air of a flat, perfect lens that takes the surface's place. Without
        it: an ordinary refracting or reflecting surface.
    semi_diameter : length above 0
        The radius of the clear aperture, beyond which the light is blocked. Without it:
        unbounded.
    obscuration : length above 0
        The radius of a central obscuration. Without it: none.
    aperture_center : length
        The centre of the clear aperture and of the obscuration.
    stop
        Whether this surface is the aperture stop. `undula lens` gives its images as the pupils.
    decenter : length
        The sideways shift of the axes of this surface and of all later ones.
    tilt : angle
        The rotations of those axes about x and then about the new y, applied after `decenter`.
    rotation : angle
        The rotation of those axes about the new z, applied after `tilt`.
    films
        The thin films on this surface, listed from the side of the lower index. On a mirror,
        they start on the side of the light and end with the substrate. Without it: the lens's
        coating.
    """

    def __init__(
        self,
        radius: Value | None = None,
        *,
        thickness: Value = 0.0,
        index: MaterialLike | None = None,
        conic: Value = 0.0,
        even: Numbers | None = None,
        quadratic: Value = 0.0,
        mirror: bool = False,
        focal_length: Value | None = None,
        semi_diameter: Value | None = None,
        obscuration: Value | None = None,
        aperture_center: ValuePair = (0.0, 0.0),
        stop: bool = False,
        decenter: ValuePair = (0.0, 0.0),
        tilt: ValuePair = (0.0, 0.0),
        rotation: Value = 0.0,
        films: Parts | None = None,
    ) -> None: ...

class Film(Element):
    """One layer of a coating.

    Parameters
    ----------
    index
        The refractive index of the layer, which may be complex to absorb.
    thickness : length at least 0
        The physical thickness of the layer.
    """

    def __init__(
        self,
        index: MaterialLike,
        *,
        thickness: Value,
    ) -> None: ...

class SquaredError(Element):
    """The squared error Σ|record − target|², for a record of any quantity.

    Parameters
    ----------
    record
        The name of the record to compare. Without it: the light's intensity.
    target
        The target values of the record. They may be complex only for a field.
    mask : at least 0
        The weight of each sample or plane in the loss. Without it: 1.
    weight
        A factor that multiplies the loss.
    """

    def __init__(
        self,
        record: str | None = None,
        *,
        target: MapLike,
        mask: MapLike | None = None,
        weight: Number = 1.0,
    ) -> None: ...

class AmplitudeError(Element):
    """The squared error of the amplitude, Σ(√intensity − √target)². It gives dim regions more
    weight than squared_error does.

    Parameters
    ----------
    record
        The name of the record to compare. Without it: the light's intensity.
    target
        The wanted or measured intensity. Negative values count as 0.
    mask : at least 0
        The weight of each sample or plane in the loss. Without it: 1.
    weight
        A factor that multiplies the loss.
    """

    def __init__(
        self,
        record: str | None = None,
        *,
        target: MapLike,
        mask: MapLike | None = None,
        weight: Number = 1.0,
    ) -> None: ...

class Correlation(Element):
    """One minus Pearson's correlation with the target, for each plane. Neither a gain nor an
    offset changes it. For a field, it uses the intensity.

    Parameters
    ----------
    record
        The name of the record to compare. Without it: the light's intensity.
    target
        The target pattern, in any units.
    mask : at least 0
        The weight of each sample or plane in the loss. Without it: 1.
    weight
        A factor that multiplies the loss.
    """

    def __init__(
        self,
        record: str | None = None,
        *,
        target: MapLike,
        mask: MapLike | None = None,
        weight: Number = 1.0,
    ) -> None: ...

class PoissonLikelihood(Element):
    """The negative log-likelihood of photon counts, relative to that of a perfect fit. It is Σ(μ −
    n + n·ln(n/μ)) for the counts n, with μ = scale·intensity + background.

    Parameters
    ----------
    record
        The name of the record to compare. Without it: the light's intensity.
    target
        The measured counts. Negative values are taken as 0.
    scale : above 0
        The expected counts per unit of the record.
    background : at least 0
        The expected counts without any light.
    mask : at least 0
        The weight of each sample or plane in the loss. Without it: 1.
    weight
        A factor that multiplies the loss.
    """

    def __init__(
        self,
        record: str | None = None,
        *,
        target: MapLike,
        scale: MapLike = 1.0,
        background: MapLike = 0.0,
        mask: MapLike | None = None,
        weight: Number = 1.0,
    ) -> None: ...

class ModeOverlap(Element):
    """The fraction of the power that does not couple into a mode, for each plane. It is 1 − |Σ
    target*·E|²/(Σ|target|²·Σ|E|²).

    Parameters
    ----------
    record
        The name of the record to compare. Without it: the light's field.
    target
        The mode's field, which need not be normalised. A scalar mode accepts any polarization.
    mask : at least 0
        The weight of each sample or plane in the loss. Without it: 1.
    weight
        A factor that multiplies the loss.
    """

    def __init__(
        self,
        record: str | None = None,
        *,
        target: MapLike,
        mask: MapLike | None = None,
        weight: Number = 1.0,
    ) -> None: ...

class PowerInRegion(Element):
    """The negative of the power within a mask or a disc. Minimising it concentrates the light
    there, or with a negative weight darkens the region.

    Parameters
    ----------
    record
        The name of the record to compare. Without it: the light's intensity.
    radius : length above 0
        The radius of the disc. Without it: no disc.
    center : length
        The centre of the disc.
    mask : at least 0
        The weight of each sample or plane in the loss. Without it: 1.
    weight
        A factor that multiplies the loss.
    """

    def __init__(
        self,
        record: str | None = None,
        *,
        radius: Value | None = None,
        center: ValuePair = (0.0, 0.0),
        mask: MapLike | None = None,
        weight: Number = 1.0,
    ) -> None: ...

class TotalVariation(Element):
    """The total variation of a varied map. It is Σ√(|Δx|² + |Δy|²) + Σ|Δz| over the differences
    between neighbouring samples, which favours flat regions and keeps edges.

    Parameters
    ----------
    parameter
        The name of the varied map, as its step's id and its key, such as "sample/index".
    smoothing : at least 0
        The smoothing scale, in the map's SI units. Each difference s becomes √(s² + smoothing²)
        − smoothing, which is differentiable at 0.
    mask : at least 0
        The weight of each sample or plane in the loss. Without it: 1.
    weight
        A factor that multiplies the loss.
    """

    def __init__(
        self,
        parameter: str,
        *,
        smoothing: Number = 0.0,
        mask: MapLike | None = None,
        weight: Number = 1.0,
    ) -> None: ...
