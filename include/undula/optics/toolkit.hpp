// What the built-in elements are written with, beside Light and Signal. See docs/extending.md.
#pragma once

#include "undula/optics/toolkit/collins.hpp"
#include "undula/optics/toolkit/coverage.hpp"
#include "undula/optics/toolkit/derived.hpp"
#include "undula/optics/toolkit/fresnel_coefficients.hpp"
#include "undula/optics/toolkit/geometry.hpp"
#include "undula/optics/toolkit/matrix_pattern.hpp"
#include "undula/optics/toolkit/noise.hpp"
#include "undula/optics/toolkit/phase_space.hpp"
#include "undula/optics/toolkit/plane_waves.hpp"
#include "undula/optics/toolkit/planes.hpp"
#include "undula/optics/toolkit/planning.hpp"
#include "undula/optics/toolkit/quadrature.hpp"
#include "undula/optics/toolkit/resampling.hpp"
#include "undula/optics/toolkit/smooth_phase.hpp"
#include "undula/optics/toolkit/spread.hpp"
#include "undula/optics/toolkit/zernike.hpp"
