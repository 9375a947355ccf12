#include "undula/optics/catalogue.hpp"

#include "undula/optics/beams.hpp"
#include "undula/optics/border.hpp"
#include "undula/optics/coherence.hpp"
#include "undula/optics/lenses.hpp"
#include "undula/optics/masks.hpp"
#include "undula/optics/nonlinear.hpp"
#include "undula/optics/paths.hpp"
#include "undula/optics/polarization.hpp"
#include "undula/optics/propagate.hpp"
#include "undula/optics/real_lens.hpp"
#include "undula/optics/record.hpp"
#include "undula/optics/resonators.hpp"
#include "undula/optics/samples.hpp"
#include "undula/optics/sources.hpp"
#include "undula/optics/spectral.hpp"
#include "undula/optics/windows.hpp"

namespace undula {

// NOLINTNEXTLINE(readability-function-size): one list, with a line for each element.
std::vector<Element> catalogue() {
  return {
      // Sources
      PlaneWave{},
      GaussianBeam{},
      HermiteGaussBeam{},
      LaguerreGaussBeam{},
      BesselGaussBeam{},
      AiryBeam{},
      FiberMode{},
      VectorBeam{},
      PointSource{},
      SphericalWave{},
      Dipole{},
      ObjectivePoint{},
      ObjectiveDipole{},
      ExtendedSource{},
      GaussianSchellBeam{},
      Eigenmodes{},
      Load{},
      ScaleToPower{},
      // Thin elements
      CircularAperture{},
      AnnularAperture{},
      EllipticalAperture{},
      RectangularAperture{},
      Slit{},
      PolygonAperture{},
      RegularAperture{},
      Spider{},
      SegmentedAperture{},
      GaussianApodizer{},
      TukeyApodizer{},
      SiemensStar{},
      BarTarget{},
      ThinLens{},
      CylindricalLens{},
      ThickLens{},
      MicrolensArray{},
      Prism{},
      Axicon{},
      SpiralPlate{},
      ZonePlate{},
      AmplitudeGrating{},
      PhaseGrating{},
      Mask{},
      PhaseMask{},
      HeightMap{},
      ScannedMask{},
      Metasurface{},
      SpatialLightModulator{},
      DeformableMirror{},
      Zernike{},
      Seidel{},
      Diffuser{},
      Turbulence{},
      // Polarization
      LinearPolarizer{},
      CircularPolarizer{},
      Diattenuator{},
      Rotator{},
      WavePlate{},
      HalfWavePlate{},
      QuarterWavePlate{},
      VortexRetarder{},
      GeometricPhaseLens{},
      LiquidCrystal{},
      JonesMatrix{},
      PolarizationMatrix{},
      MuellerMatrix{},
      // Paths
      BeamSplitter{},
      PolarizingBeamSplitter{},
      Arm{},
      Join{},
      Mirror{},
      Repeat{},
      SteadyState{},
      // Windows
      Pad{},
      Crop{},
      Shift{},
      Flip{},
      Resample{},
      // Nonlinear sheets
      KerrPhase{},
      SaturableGain{},
      // Samples
      ThinSample{},
      Multislice{},
      BirefringentMultislice{},
      Bead{},
      FluorescentVolume{},
      // Propagation
      Propagate{},
      TiltedPlane{},
      Interface{},
      LongitudinalField{},
      TransferFunction{},
      AbsorbingBorder{},
      // Whole systems
      FourierLens{},
      Abcd{},
      HighNaFocus{},
      RealLens{},
      // Results
      Record{},
      Camera{},
  };
}

std::vector<Element> part_catalogue() { return {Surface{}, Film{}}; }

}  // namespace undula
