#include "undula/optics/real_lens.hpp"

#include "undula/error.hpp"

namespace undula {

Light RealLens::lower(const Light&) const { throw InputError("the light is not yet traced"); }

}  // namespace undula
